# Sourced by the run-* scripts. Sets $root and $venv, and brings $venv up to date with the lock.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

find_python() {
  local candidate
  for candidate in ${PYTHON:-python3.11 python3.12 python3.13 python3}; do
    if "$candidate" -c 'import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "error: molecules needs Python 3.11, 3.12 or 3.13, with its venv module (on Debian, the" \
    "package python3-venv). Install one, or name it in \$PYTHON." >&2
  return 1
}

# Installs a lock file's packages and the project itself, unless that has been done.
install_locked() {
  local lock=$1 stamp=$venv/.$1.installed wanted python
  wanted="$root $(cat "$root/$lock" "$root/pyproject.toml" | cksum)"
  [[ -x $venv/bin/python && -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  if [[ ! -x $venv/bin/python || ! -x $venv/bin/uv ]]; then
    python=$(find_python) || exit
    echo "Setting up $venv. This takes a minute or two, once." >&2
    "$python" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$(grep '^uv==' "$root/requirements.txt")"
  fi
  (cd "$root" && .venv/bin/uv pip install --quiet --compile-bytecode --python .venv -r "$lock" --editable .)
  echo "$wanted" >"$stamp"
}

install_locked requirements.txt
