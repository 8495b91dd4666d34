"""The sandboxed Jinja environment, and errors that point into a user's template."""

import base64
import mimetypes
import os
import traceback
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import Environment, FileSystemLoader, TemplateNotFound, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel

from selectreport.errors import SpecError
from selectreport.report.escaping import markdown_text, visible
from selectreport.report.figures import FILTERS
from selectreport.report.template_cache import template_cache

TEMPLATES = {".html", ".htm", ".md", ".jinja", ".jinja2", ".j2"}
ASSETS = {
    *(".css", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico", ".bmp"),
    *(".woff", ".woff2", ".ttf", ".otf"),
}
ONLY = "only templates, styles, images and fonts can be loaded, and no hidden file"


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # A record's methods can read files and unpickle, so only its fields are offered.
        if isinstance(obj, BaseModel):
            return attr in obj.__dict__
        return super().is_safe_attribute(obj, attr, value)


class _FolderLoader(FileSystemLoader):
    """Loads no other kind of file, and does not follow a link out of the folder."""

    def get_source(
        self, environment: Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        folder = Path(self.searchpath[0])
        path = folder / template
        if path.exists() and not is_inside(path, folder):
            raise ValueError(f"{template} is outside the template folder")
        # The one script is the built-in one, which a folder may replace.
        kinds = TEMPLATES | ASSETS | ({".js"} if template == "report.js" else set())
        if path.is_file() and not may_load(path, folder, kinds):
            raise ValueError(f"{template} is refused: {ONLY}")
        try:
            return super().get_source(environment, template)
        except UnicodeDecodeError as error:
            line = error.object[: error.start].count(b"\n") + 1
            raise TemplateSyntaxError("save it as UTF-8", line, template, str(path)) from None


def is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def may_load(path: Path, folder: Path, suffixes: set[str] = ASSETS) -> bool:
    """Both the name and, if it is a link, the file behind it must be of a permitted kind."""
    folder = folder.resolve()
    return all(
        file.is_relative_to(folder)
        and file.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        for file in (Path(os.path.normpath(path)), path.resolve())
    )


def fill(name: str, context: Mapping[str, Any], folder: Path | None = None) -> str:
    """Render a template, taking each file from `folder` where it has one."""
    markdown = name.endswith(".md")
    if folder is None:
        return _built_in(markdown).get_template(name).render(context)
    if not folder.is_dir():
        raise SpecError(
            f"The template folder {folder} does not exist. Create it, or correct "
            "`report.templates`, which is relative to the spec."
        )
    folder = folder.resolve()
    try:
        return _environment(markdown, folder).get_template(name).render(context)
    except Exception as error:
        raise SpecError(_explain(error, folder)) from error


@cache
def _built_in(markdown: bool) -> Environment:
    return _environment(markdown, None)


def _environment(markdown: bool, folder: Path | None) -> Environment:
    loaders: list[jinja2.BaseLoader] = [jinja2.PackageLoader("selectreport.templates", ".")]
    if folder:
        loaders.insert(0, _FolderLoader(folder, encoding="utf-8-sig"))
    environment = (_Sandbox if folder else Environment)(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=not markdown,
        finalize=_finalizer(markdown_text if markdown else visible),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        optimized=False,
        # Code that was compiled outside the sandbox must not run in it.
        bytecode_cache=None if folder else template_cache(str(Path(__file__).stat().st_mtime_ns)),
    )
    environment.filters.update(FILTERS)
    environment.globals.update(asset=partial(_asset, folder), house_style=bool(folder))
    return environment


def _finalizer(clean: Callable[[str], str]) -> Callable[[Any], Any]:
    def finalize(value: Any) -> Any:
        if type(value) is str:
            return clean(value)
        return "" if value is None else value

    return finalize


def _asset(folder: Path | None, name: str) -> str:
    """A file of the template folder as a data URL, so that the HTML stays one file."""
    if not (folder and is_inside(folder / name, folder) and (folder / name).is_file()):
        raise ValueError(f"there is no file {name} inside the template folder")
    if not may_load(folder / name, folder):
        raise ValueError(
            f"{name} is refused: asset() takes styles, images and fonts, and no hidden file"
        )
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return f"data:{kind};base64,{base64.b64encode((folder / name).read_bytes()).decode()}"


def _explain(error: Exception, folder: Path) -> str:
    """Jinja rewrites tracebacks to template lines; the user's innermost one is the place."""
    places = [
        f"{frame.filename}, line {frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(folder) and not frame.filename.endswith(".py")
    ]
    cause = str(error)
    if isinstance(error, TemplateSyntaxError):
        places, cause = [f"{error.filename}, line {error.lineno}"], str(error.message)
    elif isinstance(error, TemplateNotFound):
        cause = f"there is no template {error.name}"
    elif isinstance(error, RecursionError):
        cause = 'it extends or includes itself; a report.html starts with {% extends "base.html" %}'
    place = places[-1] if places else folder
    return f"{place}: {cause.rstrip('.')}. Correct the template, or remove `report.templates`."
