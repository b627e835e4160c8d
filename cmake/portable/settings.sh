# shellcheck shell=bash disable=SC2034  # For libraries.sh.
target=x86_64-conda-linux-gnu
compiler=$target-gcc
libraries=(zlib bzip2 xz-utils libzstd libisal libarchive openssl curl yaml-cpp fmtlib)

openssl_settings=(linux-x86_64 --openssldir=/etc/ssl)
openssl_libraries=(libcrypto.a libssl.a)
# Each distribution keeps its certificates elsewhere, so they are looked for at run time.
curl_settings=(-DCURL_USE_OPENSSL=ON -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none)
isal_settings=(arch=)

prepare_libarchive() { :; }

build_zlib() {
  CC=$compiler AR=$target-ar RANLIB=$target-ranlib ./configure --static --prefix="${prefix:?}"
  make install
}
