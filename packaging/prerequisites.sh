# shellcheck shell=bash
# Installs what is missing on this machine. Sourced by the scripts beside it, which call it from the
# repository's root. Only the apt lists are tested.

fail() {
  echo "error: $*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

package_manager() {
  local manager
  for manager in apt-get dnf pacman brew; do
    if has "$manager"; then
      echo "$manager"
      return
    fi
  done
}

# usage: packages MANAGER GROUP
packages() {
  case $1:$2 in
    apt-get:build) echo build-essential pkg-config curl ca-certificates ;;
    apt-get:window) echo libgtk-4-dev libadwaita-1-dev libvte-2.91-gtk4-dev libgtksourceview-5-dev libgl1 libegl1 \
      libgles2 libgl1-mesa-dri adwaita-icon-theme librsvg2-common fonts-cantarell ;;
    apt-get:test) echo xvfb xdotool x11-xserver-utils openbox imagemagick dbus systemd libglib2.0-bin at-spi2-core \
      dunst shellcheck git xclip vim less python3 tmux weston jq ruby strace \
      dbus-user-session openssh-client openssh-server desktop-file-utils appstream nats-server openssl faketime \
      zstd git-lfs gh zsh fish ;;
    apt-get:deb) echo dpkg-dev ;;
    apt-get:npm) echo npm ;;

    dnf:build) echo gcc pkgconf-pkg-config ca-certificates ;;
    dnf:window) echo gtk4-devel libadwaita-devel vte291-gtk4-devel gtksourceview5-devel mesa-dri-drivers \
      libglvnd-gles adwaita-icon-theme ;;
    dnf:test) echo xorg-x11-server-Xvfb xdotool xmodmap openbox ImageMagick dbus-daemon dbus-tools systemd glib2 \
      at-spi2-core dunst ShellCheck abattis-cantarell-fonts git xclip vim-enhanced less python3 tmux weston \
      jq ruby strace openssh-clients openssh-server desktop-file-utils appstream nats-server openssl libfaketime zstd \
      git-lfs gh zsh fish ;;
    dnf:npm) echo nodejs-npm ;;

    pacman:build) echo gcc pkgconf curl ;;
    pacman:window) echo gtk4 libadwaita vte4 gtksourceview5 mesa adwaita-icon-theme ;;
    pacman:test) echo xorg-server-xvfb xdotool xorg-xmodmap openbox imagemagick dbus systemd glib2 at-spi2-core dunst \
      shellcheck cantarell-fonts git xclip vim less python tmux weston jq ruby strace openssh desktop-file-utils appstream \
      nats-server openssl libfaketime zstd git-lfs github-cli zsh fish ;;
    pacman:npm) echo npm ;;

    brew:build) echo pkgconf ;;
    brew:window) echo gtk4 libadwaita vte3 gtksourceview5 adwaita-icon-theme ;;
  esac
}

# usage: is_installed MANAGER PACKAGE
is_installed() {
  case $1 in
    apt-get) [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$2") == installed* ]] ;;
    dnf) rpm --query --whatprovides "$2" ;;
    pacman) pacman --deptest "$2" ;;
    brew) brew list --versions "$2" ;;
  esac >/dev/null 2>&1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    fail "there is no sudo; install those packages as root, and run this again"
  fi
}

# usage: install_packages GROUP...
install_packages() {
  local manager group package missing=()
  manager=$(package_manager)
  if [[ -z $manager ]]; then
    echo "No apt, dnf, pacman or Homebrew here, so no package is checked. Debian's names for them:" >&2
    for group; do packages apt-get "$group" >&2; done
    return
  fi
  for group; do
    for package in $(packages "$manager" "$group"); do
      is_installed "$manager" "$package" || missing+=("$package")
    done
  done
  ((${#missing[@]})) || return 0

  echo "Installing with $manager: ${missing[*]}" >&2
  case $manager in
    apt-get)
      # One broken source fails the update, and should not stop an install from the others.
      as_root apt-get update --quiet=2 || true
      as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install --quiet=2 --yes --no-install-recommends "${missing[@]}"
      ;;
    dnf) as_root dnf install --assumeyes "${missing[@]}" ;;
    pacman) as_root pacman --sync --needed --noconfirm "${missing[@]}" ;;
    brew) brew install "${missing[@]}" ;;
  esac >&2
}

# Unpacks the program of a conda-forge package with this checksum into target/PROGRAM. Debian 12 has no ntfy server and no glab.
install_from_conda() {
  local name=$1 sum=$2 program=${1%%-*}
  local folder=target/$program
  [[ -x $folder/bin/$program || $(uname -m) != x86_64 ]] && return
  mkdir -p "$folder"
  curl --proto '=https' --fail --silent --show-error --location --retry 3 --output "$folder/$name.conda" \
    "https://conda.anaconda.org/conda-forge/linux-64/$name.conda"
  echo "$sum $folder/$name.conda" | sha256sum --check --quiet
  python3 -m zipfile --extract "$folder/$name.conda" "$folder"
  tar --extract --zstd --file "$folder/pkg-$name.tar.zst" --directory "$folder" "bin/$program"
}

# Puts a new enough cargo on PATH, through rustup if there is none. The user's default toolchain
# and shell profile stay as they are.
install_rust() {
  local needed
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  has_rust "$needed" && return
  PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  has_rust "$needed" && return

  if ! has rustup; then
    echo "Installing rustup, from https://sh.rustup.rs" >&2
    curl --proto '=https' --tlsv1.2 --fail --silent --show-error https://sh.rustup.rs |
      sh -s -- -y --no-modify-path --default-toolchain none >&2 ||
      fail "cannot install rustup; install Rust $needed or later, and run this again"
  fi
  export RUSTUP_TOOLCHAIN=$needed
  RUSTUP_AUTO_INSTALL=0 has_rust "$needed" && return
  echo "Installing Rust $needed with rustup" >&2
  rustup toolchain install "$needed" --profile minimal --component clippy,rustfmt >&2
}

# usage: has_rust OLDEST_VERSION
has_rust() {
  local version
  version=$(cargo --version 2>/dev/null | cut -d' ' -f2) || return
  printf '%s\n' "$1" "$version" | sort --version-sort --check=quiet
}
