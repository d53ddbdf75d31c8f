"""Sphinx's settings. With the [docs] extra installed: sphinx-build -W docs build/site"""

import textsim

project = "textsim"
release = textsim.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
html_copy_source = False

myst_heading_anchors = 3
default_role = "literal"  # docstrings mark code as Markdown does
autodoc_typehints = "none"  # the docstrings say it in words, without the aliases that only mypy needs
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_use_ivar = True
napoleon_use_param = False  # keeps "left, right" on one line


def hide_private_constructor(app, kind, name, value, options, signature, returns):
    """Users never make a result class, and so its docstring describes no arguments."""
    if kind == "class" and signature and "Args:" not in value.__doc__:
        return "", None
    return None


def setup(app):
    app.connect("autodoc-process-signature", hide_private_constructor)
