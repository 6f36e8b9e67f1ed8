import pytest
from helpers import tiny_config


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("model = dict(decode_head=dict(type='SumHead'))", "custom_imports"),
        ("model = dict(decode_head=dict(type='CSHFHed'))", "Did you mean CSHFHead"),
        ("custom_imports = dict(imports=['beside_the_config'])", "No module named 'not_installed'"),
    ],
)
def test_a_slip_in_a_config_is_named(cli, tmp_path, extra, said):
    (tmp_path / "beside_the_config.py").write_text("import not_installed")
    status, _, error = cli("flops", tiny_config(tmp_path, extra))
    assert status == 2 and said in error
