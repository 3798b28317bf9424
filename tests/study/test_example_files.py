import zipfile
from io import BytesIO

from evalcore import compare
from evalcore.study.example import example_zip


def test_the_example_files_give_the_order_that_was_planted(tmp_path):
    zipfile.ZipFile(BytesIO(example_zip())).extractall(tmp_path)
    runs = {name: sorted(tmp_path.glob(f"{name}*.csv")) for name in ("noisy", "blurred", "sharp")}
    found = compare(runs, log=tmp_path / "log.csv", catalogue=tmp_path / "catalogue.csv")
    assert not found.leaks
    assert not found.serious
    for task in ("recommend", "classify"):
        assert [row.candidate for row in found.verdict(task).fair] == ["sharp", "blurred", "noisy"]
