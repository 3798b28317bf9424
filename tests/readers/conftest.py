import pytest

from evalcore.domain import InputError
from evalcore.readers import ReadOptions, Source, read


@pytest.fixture
def reading():
    """Reads text or bytes as a file. Keywords are ``ReadOptions``."""

    def run(content, kind=None, name="file.csv", **options):
        return read(
            Source(name, content.encode() if isinstance(content, str) else content),
            kind,
            ReadOptions(**options),
        )

    return run


@pytest.fixture
def refusal(reading):
    """The message with which the file is refused; it always starts with the file's name."""

    def run(content, kind=None, name="file.csv", **options):
        with pytest.raises(InputError) as raised:
            reading(content, kind, name, **options)
        assert str(raised.value).startswith(f"{name}: ")
        return str(raised.value)

    return run
