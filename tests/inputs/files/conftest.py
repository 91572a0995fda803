import pytest

from catsieve.inputs.files.opening import read_file
from catsieve.inputs.files.options import File


@pytest.fixture
def read_content(tmp_path):
    """Saves text or bytes as a file, and reads it."""

    def read(content, name="table.csv", *, nominal=(), numeric=(), **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(File(path, **options), nominal=nominal, numeric=numeric)

    return read
