from smokewatch.platforms import discourse, plain


def test_a_data_explorer_row_has_the_author_of_the_forums_live_posts():
    row = {"id": "7", "user_id": "12", "username": "otter", "post_number": "2", "raw": "my vape"}
    (exported,), (live,) = plain.parse(row), discourse.parse({"post": row})
    assert (exported.platform, exported.author, exported.text) == ("discourse", "otter", "my vape")
    assert (live.platform, live.author) == (exported.platform, exported.author)
    (other,) = plain.parse({"user_id": "12", "username": "otter", "raw": "my vape"})
    assert (other.platform, other.author, other.text) == ("plain", "12", "my vape")
