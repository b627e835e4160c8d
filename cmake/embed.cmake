# Writes OUTPUT, a source file that defines embedded_files() with each of FILES (relative to ROOT).
# Bytes are written as numbers, because MSVC limits the length of a string literal.
set(arrays "")
set(entries "")
set(index 0)
foreach(file IN LISTS FILES)
  file(READ "${ROOT}/${file}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "const unsigned char file${index}[] = {${bytes}0};\n")
  string(APPEND entries
    "  {\"${file}\", {reinterpret_cast<const char*>(file${index}), sizeof file${index} - 1}},\n")
  math(EXPR index "${index} + 1")
endforeach()

file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"
namespace {
${arrays}}
const std::map<std::string_view, std::string_view>& gpusetup::embedded_files() {
  static const std::map<std::string_view, std::string_view> files = {
${entries}  };
  return files;
}
")
