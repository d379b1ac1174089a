"""The lexicon and the model for a command that stores nothing."""

from pathlib import Path

from typer import echo

from smokewatch.classification import Model
from smokewatch.lexicon import Lexicon, load_lexicon
from smokewatch.models import Classifier
from smokewatch.settings.root import load_settings


def lexicon_and_model(
    config: Path | None, data_dir: Path | None, model: Path | None
) -> tuple[Lexicon, Model]:
    """What a monitor has learned is used only if the settings or the flags name a monitor."""
    settings = load_settings(config, data_dir=data_dir, model=model)
    if settings.database_url or "data_dir" in settings.model_fields_set:
        from smokewatch.current_lexicon import CurrentLexicon
        from smokewatch.current_model import CurrentModel
        from smokewatch.work import Context

        context = Context(settings)
        if context.store.exists:
            context.store.check()
            return CurrentLexicon(context).lexicon, CurrentModel(context)
        echo(f"No monitor has run in {settings.data_dir}, so nothing has been learned.", err=True)
    return load_lexicon(settings.lexicon), Classifier(settings.model, settings.threads)
