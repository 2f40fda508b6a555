# shellcheck shell=bash
# Shared by the scripts: where things are, and the environment that has ROS 2 in it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/.deps

say() { echo "==> $*" >&2; }
die() { echo "error: $*" >&2; exit 1; }

prepend() {
  case ":${!1:-}:" in
    *":$2:"*) ;;
    *) export "$1=$2${!1:+:${!1}}" ;;
  esac
}

# True unless the caller has sourced a ROS 2 of their own.
on_wheels() {
  [[ -z ${AMENT_PREFIX_PATH:-} || :$AMENT_PREFIX_PATH: == *":$deps/ros:"* ]]
}

use_prefix() {
  prepend AMENT_PREFIX_PATH "$1"
  prepend CMAKE_PREFIX_PATH "$1"
  prepend LD_LIBRARY_PATH "$1/lib"
  prepend PATH "$1/bin"
  local folder
  for folder in "$1"/lib/python3*/site-packages; do
    [[ ! -d $folder ]] || prepend PYTHONPATH "$folder"
  done
}

use_wheels() {
  # The second variable stops the wheels from restarting every Python to set the library path.
  export ROS_DISTRO=jazzy _ROS_WHEELS_BOOTSTRAP_COMPLETE=1
  local folder
  for folder in "$deps"/ros/lib/python3*/site-packages/ros_*.libs; do
    prepend LD_LIBRARY_PATH "$folder"
  done
  use_prefix "$deps/ros"
}

# Building and running share one environment, because r2r is rebuilt whenever it changes.
use_ros() {
  if on_wheels; then
    use_wheels
    use_prefix "$deps/interfaces"
  fi
  use_prefix "$deps/install"
  use_rust
}

use_rust() {
  [[ ! -d $HOME/.cargo/bin ]] || prepend PATH "$HOME/.cargo/bin"
  # Ubuntu keeps a versioned Rust out of the way, and its default one is too old.
  [[ ! -d /usr/lib/rust-1.91/bin ]] || prepend PATH /usr/lib/rust-1.91/bin
  # r2r does not know Kilted by name, but its code for Jazzy fits it. CMake does the same.
  if [[ ${ROS_DISTRO:-} == kilted ]]; then
    # shellcheck disable=SC2329 # The scripts that source this file call it.
    cargo() { ROS_DISTRO=jazzy command cargo "$@"; }
  fi
}

apt_install() {
  (($#)) || return 0
  command -v apt-get >/dev/null || die "install your system's equivalent of: $*"
  say "Installing system packages: $*"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [[ $EUID == 0 ]] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "$@" >&2
}

# Installs packages of conda-forge into prefix $1. $2 says what to do without conda.
conda_install() {
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    die "$2, or micromamba so that this script can."
  "$conda" create -y -q -p "$1" --override-channels -c conda-forge "${@:3}" >&2
}

# Puts Rust $1 first on the path, with the library for target $2 if that is given.
use_toolchain() {
  local prefix=$deps/rust-$1
  [[ -x $prefix/bin/cargo ]] ||
    conda_install "$prefix" "Rust $1 is needed from conda-forge. Install conda" "rust=$1" ${2:+"rust-std-$2=$1"}
  # Its compilers for C stay out of the way.
  mkdir -p "$prefix/rust-only"
  ln -sf "$prefix"/bin/{cargo,rustc,rustdoc} "$prefix/rust-only"
  PATH=$prefix/rust-only:$PATH
}

# Generates, into prefix $2, the interfaces that the wheels lack, with nav2_msgs in shape $1.
build_interfaces() {
  rm -rf "$2" "$2.work"
  python3 "$root/scripts/fallback/interfaces.py" "$1" "$2.work/src"
  colcon --log-base "$2.work/log" build --base-paths "$2.work/src" --build-base "$2.work/build" \
    --install-base "$2" --merge-install --cmake-args -Wno-dev -DBUILD_TESTING=OFF >&2
  rm -rf "$2.work"
}

# Runs a program of the Python package's environment, which must not see the modules of ROS.
in_python() { env -u PYTHONPATH "$deps/python/bin/$1" "${@:2}"; }

# Builds the Python package, and installs it there together with the arguments.
install_python_package() {
  use_rust
  [[ -x $deps/python/bin/pip ]] || python3 -m venv "$deps/python"
  say "Building the Python package"
  in_python pip install -q --disable-pip-version-check --no-compile "$root" "$@" >&2
}

# Keeps ROS and Gazebo discovery on this machine, and apart from anything else that runs on it.
private_domain() {
  export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=$((20 + $$ % 80))
  export GZ_IP=127.0.0.1 GZ_PARTITION=astar_planner_$$
  unset ROS_STATIC_PEERS ROS_DISCOVERY_SERVER
  [[ ${ROS_DISTRO:-} != humble ]] || export ROS_LOCALHOST_ONLY=1
}

# Runs a command in a private domain and, where the kernel allows it, with no network but loopback.
isolated() {
  private_domain
  local unshare=(unshare --net)
  [[ $EUID == 0 ]] || unshare+=(--map-root-user)
  if "${unshare[@]}" ip link set lo up 2>/dev/null; then
    "${unshare[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
  else
    "$@"
  fi
}
