#!/bin/sh
# Installs what pip cannot, and only what is lacking.
#   pdf:   Pango and a font, for WeasyPrint.
#   tests: those, and fonts for other scripts, Chromium, PostgreSQL and git.
set -eu
lacking=""
need() { lacking="$lacking $*"; }
has() { command -v "$1" >/dev/null 2>&1; }
has_font() { [ -n "$(fc-list "$1" 2>/dev/null)" ]; }

pango=yes
.venv/bin/python -c "import weasyprint" >/dev/null 2>&1 || pango=""

if has apt-get; then
    [ -n "$pango" ] || need libpango-1.0-0 libpangoft2-1.0-0
    dpkg -s libharfbuzz-subset0 >/dev/null 2>&1 || optional=libharfbuzz-subset0
    has_font ":lang=el" || need fontconfig fonts-noto-core fonts-dejavu-core
    if [ "$1" = tests ]; then
        has_font "Noto Sans" || need fonts-noto-core
        has_font "DejaVu Sans Mono" || need fonts-dejavu-core
        has_font ":lang=zh" || need fonts-noto-cjk
        has chromium || has chromium-browser || has google-chrome || need chromium
        ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || need postgresql
        has git || need git
    fi
    [ -n "$lacking" ] || exit 0
    as_root=""
    [ "$(id -u)" = 0 ] || as_root=sudo
    echo "Installing:$lacking"
    $as_root apt-get update -qq
    apt-cache show "${optional:-}" >/dev/null 2>&1 && need "${optional:-}"
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $lacking >/dev/null
elif [ -n "$pango" ]; then
    exit 0
elif has brew; then
    brew install pango
elif has dnf; then
    sudo dnf install -y pango google-noto-sans-fonts
else
    echo "WeasyPrint needs Pango and a font. Install both with your package manager." >&2
    exit 1
fi
