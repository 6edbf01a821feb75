from diffproof.core.settings import Settings, trusts


def test_a_checkout_is_trusted_only_by_its_full_path(tmp_path, monkeypatch):
    checkout = tmp_path.resolve() / "shop"
    checkout.mkdir()
    monkeypatch.chdir(checkout)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert trusts(Settings(trusted=(str(checkout),)), checkout)
    assert trusts(Settings(trusted=("~/shop",)), checkout)
    assert not trusts(Settings(trusted=(".", "../shop", str(tmp_path))), checkout)
    assert not trusts(Settings(trusted=(str(checkout),)), None)
