"""The papers' own methods, each scored on the validation folds that our models are scored on."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC

from smokewatch.models.cleaning import mark_pair
from smokewatch.models.outputs import NO_RELATION
from smokewatch.psycholinguistics import profile
from training.corpus import VALIDATION_FOLDS, Row, read_set, validation_rows
from training.relations import candidate_pairs, spans_of


def tfidf_svm() -> Pipeline:
    """Pant et al. 2019."""
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(words, LinearSVC(random_state=0))


def ngram_svms() -> Pipeline:
    """Opitz 2016: one SVM for each level against the rest."""
    grams = TfidfVectorizer(ngram_range=(1, 3), min_df=2, sublinear_tf=True)
    return make_pipeline(grams, LinearSVC(class_weight="balanced", random_state=0))


def profile_svm() -> Pipeline:
    """Hafeth et al. 2014, with our open features in place of LIWC's."""
    return make_pipeline(
        FunctionTransformer(lambda texts: [profile(text) for text in texts]),
        DictVectorizer(sparse=False),
        StandardScaler(),
        SVC(class_weight="balanced"),
    )


def pair_svm() -> Pipeline:
    """Wiegand and Klakow 2015: a bag of words, here with the pair's two spans marked."""
    words = CountVectorizer(ngram_range=(1, 2), binary=True, token_pattern=r"\w+|[\[\]{}?]")
    return make_pipeline(words, LinearSVC(C=0.1, class_weight="balanced", random_state=0))


def _splits(data: Path, name: str) -> Iterator[tuple[int, list[Row]]]:
    for fold in VALIDATION_FOLDS[name]:
        yield fold, [row for row in read_set(data, name) if row["fold"] != fold]


def fitted(method: Callable[[], Pipeline], rows: Sequence[Row], head: str) -> Pipeline:
    return method().fit([row["text"] for row in rows], [row[head] for row in rows])


def predict_labels(
    method: Callable[[], Pipeline], data: Path, name: str, head: str, extra: Sequence[Row] = ()
) -> list[str]:
    """A label for each validation row, from a model fitted on the other folds and on `extra`."""
    models = {fold: fitted(method, [*rows, *extra], head) for fold, rows in _splits(data, name)}
    return [models[row["fold"]].predict([row["text"]])[0] for row in validation_rows(data, name)]


def predict_claims(data: Path) -> list[list[Row]]:
    """The claims of each validation post. The SVM judges the same candidates as our model."""
    models = {}
    for fold, rows in _splits(data, "model/claims"):
        examples = [
            {"text": mark_pair(row["text"], *spans_of(pair)), "relation": relation}
            for row in rows
            for pair, relation in candidate_pairs(row)
        ]
        models[fold] = fitted(pair_svm, examples, "relation")
    posts = []
    for row in validation_rows(data, "model/claims"):
        claims = {}
        for pair, _ in candidate_pairs(row):
            [relation] = models[row["fold"]].predict([mark_pair(row["text"], *spans_of(pair))])
            if relation != NO_RELATION:
                claim = {"item": pair.item.text, "condition": pair.condition.text}
                claims[pair.item.group, pair.condition.group] = claim | {"relation": relation}
        posts.append(list(claims.values()))
    return posts


def top_phrases(model: Pipeline, count: int = 8) -> dict[str, list[str]]:
    phrases = model[0].get_feature_names_out()
    return {
        label: phrases[weights.argsort()[::-1][:count]].tolist()
        for label, weights in zip(model.classes_, model[-1].coef_, strict=True)
    }
