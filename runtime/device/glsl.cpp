#include "glsl.h"

#include <spirv_cross/spirv_cross_c.h>

namespace cotan::gpu {

std::string translateToGlsl(const std::vector<uint32_t> &shader) {
  static const Library library("libspirv-cross-c-shared.so.0",
                               "SPIRV-Cross, which is Debian's libspirv-cross-c-shared0");
#define COTAN_FIND(name)                                                                           \
  decltype(&::spvc_##name) name = nullptr; /* NOLINT(bugprone-macro-parentheses) */                \
  library.find(name, "spvc_" #name)
  COTAN_FIND(context_create);
  COTAN_FIND(context_destroy);
  COTAN_FIND(context_get_last_error_string);
  COTAN_FIND(context_parse_spirv);
  COTAN_FIND(context_create_compiler);
  COTAN_FIND(compiler_create_compiler_options);
  COTAN_FIND(compiler_options_set_uint);
  COTAN_FIND(compiler_install_compiler_options);
  COTAN_FIND(compiler_compile);
#undef COTAN_FIND
  spvc_context context = nullptr;
  if (context_create(&context) != SPVC_SUCCESS)
    fail("SPIRV-Cross has no memory to start", "free some memory");
  const std::unique_ptr<spvc_context_s, decltype(context_destroy)> owner(context, context_destroy);
  const auto check = [&](spvc_result result) {
    if (result != SPVC_SUCCESS)
      fail(std::string("cannot translate a kernel for OpenGL: ") +
               context_get_last_error_string(context),
           "use Vulkan, and please report this with the kernel");
  };
  spvc_parsed_ir parsed = nullptr;
  spvc_compiler compiler = nullptr;
  spvc_compiler_options options = nullptr;
  const char *text = nullptr;
  check(context_parse_spirv(context, shader.data(), shader.size(), &parsed));
  check(context_create_compiler(context, SPVC_BACKEND_GLSL, parsed,
                                SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler));
  check(compiler_create_compiler_options(compiler, &options));
  check(compiler_options_set_uint(options, SPVC_COMPILER_OPTION_GLSL_VERSION, 450));
  check(compiler_install_compiler_options(compiler, options));
  check(compiler_compile(compiler, &text));
  return text;
}

} // namespace cotan::gpu
