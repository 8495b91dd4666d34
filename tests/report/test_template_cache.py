"""Compiled templates are kept between runs, and nothing depends on that."""

import shutil
import sys
import tempfile

import pytest
from jinja2 import DictLoader, Environment

from selectreport.report import render
from selectreport.report.template_cache import template_cache


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def filled(cache, source="{{ x }}", **settings):
    environment = Environment(loader=DictLoader({"t": source}), bytecode_cache=cache, **settings)
    return environment.get_template("t").render(x="<")


def test_code_is_reused_until_the_template_or_the_stamp_changes():
    assert filled(template_cache("a")) == "<"
    assert filled(template_cache("a"), autoescape=True) == "<"
    assert filled(template_cache("b"), autoescape=True) == "&lt;"
    assert filled(template_cache("b"), "{{ x }}!", autoescape=True) == "&lt;!"


@pytest.mark.parametrize("length", [0, 20, 90])
def test_a_damaged_file_is_replaced(tmp_path, length):
    filled(template_cache("a"))
    (file,) = tmp_path.rglob("*.cache")
    file.write_bytes(file.read_bytes()[:length])
    assert filled(template_cache("a")) == "<"
    assert file.stat().st_size > length


@pytest.mark.skipif(sys.platform == "win32", reason="Jinja makes no folder there")
def test_it_does_without_a_folder(tmp_path):
    cache = template_cache("a")
    (folder,) = tmp_path.iterdir()
    shutil.rmtree(folder)
    assert filled(cache) == "<"
    folder.write_text("not a folder")
    assert template_cache("a") is None
    shutil.rmtree(tmp_path)
    assert template_cache("a") is None


def test_the_sandbox_shares_no_code(small, tmp_path):
    render(small, "html", tmp_path)
    assert not list(tmp_path.rglob("*.cache"))
