"""The JavaScript that draws charts in a page."""

import tempfile
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs
import vl_convert


@cache
def javascript() -> str:
    """Vega, Vega-Lite and vega-embed in one script, so that no page needs the network.

    Bundling takes two seconds, so the script is kept in the user's cache folder, where it can be.
    """
    name = f"vega-{version('vl-convert-python')}.js"
    saved = platformdirs.user_cache_path("lexiclique") / name
    with suppress(OSError):
        return saved.read_text("utf-8")
    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    with suppress(OSError):
        saved.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=saved.parent) as folder:
            draft = Path(folder, name)
            draft.write_text(script, "utf-8")
            draft.replace(saved)
    return script
