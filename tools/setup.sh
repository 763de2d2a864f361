# Sourced by tools/demo, tools/test and tools/lint, from the repository's root.
# shellcheck shell=bash

build_packages=(g++ make cmake llvm-19-dev libcli11-dev libfmt-dev nlohmann-json3-dev zlib1g-dev liblz4-dev
  libzstd-dev libgtest-dev libgmock-dev gfortran gcc-12-offload-nvptx)

# Installs those of these Debian packages that are missing, or says how to.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian. If the build fails, install your system's equivalents of: $*" >&2
    return
  fi
  local missing=() package as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    # sudo may ask for a password only where someone can type it.
    if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
      echo "Packages are missing. As root, run:" >&2
      echo "  apt-get update && apt-get install ${missing[*]}" >&2
      exit 2
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

configure() { cmake -S . -B build -DBUILD_TESTING=ON --log-level=WARNING; }

build() {
  configure
  cmake --build build --parallel "$(nproc)" --target "$@"
}
