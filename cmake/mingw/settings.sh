# shellcheck shell=bash disable=SC2034  # For libraries.sh.
target=x86_64-w64-mingw32
compiler=$target-gcc-posix
libraries=(bzip2 xz-utils libzstd libisal libarchive curl yaml-cpp fmtlib googletest openssl)

# Only OpenSSL's digests are used. TLS is Windows' own, which knows the machine's certificates.
openssl_settings=(mingw64 no-{ec,dh,ocsp})
openssl_libraries=(libcrypto.a)
curl_settings=(-DCURL_USE_SCHANNEL=ON -DENABLE_UNICODE=ON)
isal_settings=(arch=mingw)

# It gives names in the locale's code page, and msvcrt.dll has no UTF-8 locale to set.
prepare_libarchive() {
  sed -i 's/locale = setlocale(LC_CTYPE, NULL);/locale = ".65001";/' libarchive/archive_string.c
}
