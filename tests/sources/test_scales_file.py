import pytest

from mmcrack import InputError
from mmcrack.sources.scales_file import match_scales, read_scales

NAMES = ["pier/é 1.jpg", "deck/a.jpg", "wall/a.jpg", "=b.png"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("image,mm_per_px\npier/é 1.jpg,0.25\n", "utf-8"),
        ("Image;MM per px;note\r\npier\\é 1.jpg;0,25;north\r\n;;\r\n", "utf-8-sig"),
        ("sep=;\nmm_per_px;image\n2,5E-01;É 1.JPG\n;wall/a.jpg", "utf-8"),
        ("Survey of May\n\nimage\tmm_per_px\ne\u0301 1\t.25\n", "utf-16"),
        ('"image", "mm_per_px"\r"C:\\Photos\\pier\\é 1.jpg", "0,25"\r', "utf-8"),
    ],
)
def test_a_table_is_read_however_a_spreadsheet_saved_it(tmp_path, text, encoding):
    (tmp_path / "scales.csv").write_bytes(text.encode(encoding))
    assert match_scales(read_scales(tmp_path / "scales.csv"), NAMES) == ({"pier/é 1.jpg": 0.25}, [])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("é.jpg,1", "UTF-8"),
        ("deck/a.jpg,0,25", "no heading"),
        ('deck/a.jpg,"1,250"', "two ways"),
        ("deck/a.jpg,0.2mm", "plain number"),
        ("deck/a.jpg,0", "must be from"),
        ("deck/a.jpg,1\ndeck/a.jpg,2", "two different"),
        ("deck/a.jpg,1\ndeck/A.JPG,2", "two different"),
        ("a.jpg,1", "could be"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, rows, cause):
    (tmp_path / "scales.csv").write_bytes(f"image,mm_per_px\n{rows}".encode("cp1252"))
    with pytest.raises(InputError, match=cause):
        match_scales(read_scales(tmp_path / "scales.csv"), NAMES)


def test_a_row_for_another_folder_names_nothing_and_our_own_apostrophe_is_dropped():
    assert match_scales({"roof/=b.png": 1, "'=b.png": 2}, NAMES) == ({"=b.png": 2}, ["roof/=b.png"])
