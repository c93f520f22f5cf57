// OpenGL 4.5, in a context of its own on one of EGL's devices, with no window.
#include "glsl.h"

#define EGL_EGLEXT_PROTOTYPES
#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include <algorithm>
#include <cstddef>
#include <map>

namespace cotan::gpu {
namespace {

// clang-format off
#define COTAN_FUNCTIONS(F)                                                                         \
  F(eglQueryDevicesEXT) F(eglGetPlatformDisplayEXT) F(eglInitialize) F(eglBindAPI) F(eglQueryAPI)  \
  F(eglCreateContext) F(eglMakeCurrent) F(eglGetCurrentContext) F(eglGetCurrentDisplay)            \
  F(eglGetCurrentSurface) F(glGetString) F(glGetStringi) F(glGetIntegerv) F(glGetInteger64v)       \
  F(glGetIntegeri_v) F(glGetError) F(glCreateBuffers) F(glDeleteBuffers) F(glNamedBufferStorage)   \
  F(glNamedBufferSubData) F(glGetNamedBufferSubData) F(glCopyNamedBufferSubData)                   \
  F(glClearNamedBufferSubData) F(glBindBuffer) F(glBindBufferBase) F(glCreateShaderProgramv)       \
  F(glGetProgramiv) F(glGetProgramInfoLog) F(glUseProgram) F(glDispatchCompute)                    \
  F(glDispatchComputeIndirect) F(glMemoryBarrier)
// clang-format on

struct Api {
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define COTAN_DECLARE(name) decltype(&::name) name = nullptr;
  COTAN_FUNCTIONS(COTAN_DECLARE)

  Api() {
    decltype(&eglGetProcAddress) lookUp = nullptr;
    Library("libEGL.so.1", "an OpenGL driver with EGL, such as Debian's libegl-mesa0")
        .find(lookUp, "eglGetProcAddress");
#define COTAN_FIND(name)                                                                           \
  (name) = reinterpret_cast<decltype(name)>(lookUp(#name));                                        \
  if (!(name))                                                                                     \
    fail("EGL has no function " #name, "install an OpenGL driver with EGL 1.5");
    COTAN_FUNCTIONS(COTAN_FIND)
  }
};

const Api &api() {
  static const Api only;
  return only;
}

struct Context {
  EGLDisplay display;
  EGLContext context;
};

/// Leaves the caller's own context as it was, and lets any thread have the next turn.
class Current {
public:
  explicit Current(const Context &own)
      : own(own), callers{api().eglGetCurrentDisplay(), api().eglGetCurrentContext()},
        draw(api().eglGetCurrentSurface(EGL_DRAW)), read(api().eglGetCurrentSurface(EGL_READ)) {
    if (!api().eglMakeCurrent(own.display, EGL_NO_SURFACE, EGL_NO_SURFACE, own.context))
      fail("OpenGL cannot use its context on this thread",
           "release any context of GLX first, or use Vulkan");
  }
  Current(const Current &) = delete;
  ~Current() {
    api().eglMakeCurrent(callers.context ? callers.display : own.display, draw, read,
                         callers.context);
  }

private:
  Context own, callers;
  EGLSurface draw, read;
};

EGLContext createContext(EGLDisplay display) {
  constexpr EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5,
                                EGL_NONE};
  const EGLenum callers = api().eglQueryAPI();
  if (!display || !api().eglInitialize(display, nullptr, nullptr) ||
      !api().eglBindAPI(EGL_OPENGL_API))
    return nullptr;
  EGLContext context = api().eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
  api().eglBindAPI(callers);
  return context;
}

/// One for each device that has OpenGL 4.5.
const std::vector<Context> &contexts() {
  static const auto *const all = [] {
    constexpr EGLint mostDevices = 32;
    EGLDeviceEXT devices[mostDevices];
    EGLint count = 0;
    api().eglQueryDevicesEXT(mostDevices, devices, &count);
    auto *found = new std::vector<Context>;
    for (EGLDeviceEXT device : std::span(devices, count)) {
      EGLDisplay display = api().eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
      if (EGLContext context = createContext(display))
        found->push_back({display, context});
    }
    return found;
  }();
  return *all;
}

int64_t limitOf(GLenum name) {
  GLint64 value = 0;
  api().glGetInteger64v(name, &value);
  return value;
}

int64_t firstLimitOf(GLenum name) {
  GLint value = 0;
  api().glGetIntegeri_v(name, 0, &value);
  return value;
}

bool hasExtension(std::string_view name) {
  for (int64_t i = limitOf(GL_NUM_EXTENSIONS); i-- > 0;)
    if (name == reinterpret_cast<const char *>(api().glGetStringi(GL_EXTENSIONS, i)))
      return true;
  return false;
}

void check(const char *action) {
  if (const GLenum error = api().glGetError(); error != GL_NO_ERROR)
    fail(std::string("OpenGL could not ") + action + ": error " + std::to_string(error),
         "check the kernels with -DCOTAN_CHECK_BOUNDS, or use another device");
}

class OpenGl final : public Backend {
public:
  explicit OpenGl(const Context &context) : context(context) {
    const Current current(context);
    if (!hasExtension("GL_ARB_gpu_shader_int64"))
      fail("this OpenGL device has no integers of 64 bits, which kernels index by",
           "use another device");
    limits = {std::min<int64_t>(limitOf(GL_MAX_SHADER_STORAGE_BLOCK_SIZE), INT32_MAX - 7),
              limitOf(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
              std::min(limitOf(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
                       firstLimitOf(GL_MAX_COMPUTE_WORK_GROUP_SIZE)),
              firstLimitOf(GL_MAX_COMPUTE_WORK_GROUP_COUNT),
              limitOf(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS) - FirstArrayBinding,
              true,
              true};
    arguments = create(sizeof(Preamble) + cotan_most_packet_bytes);
  }

  Buffer allocate(int64_t bytes) override {
    const Current current(context);
    return create(bytes);
  }

  void release(Buffer buffer) override {
    const Current current(context);
    const GLuint name = buffer;
    gl.glDeleteBuffers(1, &name);
  }

  void zero(Buffer buffer, int64_t bytes) override {
    const Current current(context);
    gl.glClearNamedBufferSubData(buffer, GL_R32UI, 0, bytes, GL_RED_INTEGER, GL_UNSIGNED_INT,
                                 nullptr);
    check("clear memory");
  }

  void upload(Buffer to, const void *from, int64_t bytes) override {
    const Current current(context);
    gl.glNamedBufferSubData(to, 0, bytes, from);
    check("copy to the device");
  }

  void download(void *to, Buffer from, int64_t bytes) override {
    const Current current(context);
    gl.glGetNamedBufferSubData(from, 0, bytes, to);
    check("copy from the device");
  }

  void copy(Buffer to, int64_t offset, Buffer from, int64_t start, int64_t bytes) override {
    const Current current(context);
    gl.glCopyNamedBufferSubData(from, to, start, offset, bytes);
    check("copy");
  }

  const cotan_code &codeOf(const cotan_kernel &kernel) const override { return kernel.spirv; }

  void run(const Launch &launch) override {
    const Current current(context);
    gl.glUseProgram(programFor(launch));
    gl.glNamedBufferSubData(arguments, 0, std::ssize(launch.arguments), launch.arguments.data());
    gl.glBindBufferBase(GL_SHADER_STORAGE_BUFFER, ArgumentBinding, arguments);
    for (size_t i = 0; i < launch.buffers.size(); ++i)
      gl.glBindBufferBase(GL_SHADER_STORAGE_BUFFER, ControlBinding + i, launch.buffers[i]);
    if (launch.groups > 0) {
      gl.glDispatchCompute(launch.groups, 1, 1);
    } else {
      gl.glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, launch.buffers[0]);
      gl.glDispatchComputeIndirect(offsetof(Control, dispatch));
    }
    gl.glMemoryBarrier(GL_ALL_BARRIER_BITS);
    check("launch a kernel");
  }

private:
  GLuint create(int64_t bytes) {
    GLuint buffer = 0;
    gl.glCreateBuffers(1, &buffer);
    gl.glNamedBufferStorage(buffer, bytes, nullptr, GL_DYNAMIC_STORAGE_BIT);
    if (gl.glGetError() == GL_NO_ERROR)
      return buffer;
    gl.glDeleteBuffers(1, &buffer);
    return 0;
  }

  GLuint programFor(const Launch &launch) {
    GLuint &known = programs[{launch.kernel.digest, launch.groupItems}];
    if (known != 0)
      return known;
    const std::string text = translateToGlsl(shaderFor(launch.kernel.spirv, launch.groupItems));
    const char *source = text.c_str();
    const GLuint program = gl.glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source);
    GLint isLinked = 0;
    gl.glGetProgramiv(program, GL_LINK_STATUS, &isLinked);
    if (isLinked)
      return known = program;
    char log[1024] = {};
    gl.glGetProgramInfoLog(program, sizeof(log), nullptr, log);
    fail(std::string("OpenGL could not compile ") + launch.kernel.name + ": " + log,
         "use another device, and please report this with the kernel");
  }

  const Api &gl = api();
  Context context;
  GLuint arguments;
  std::map<std::pair<uint64_t, int64_t>, GLuint> programs;
};

std::vector<Offer> findOffers() {
  std::vector<Offer> found;
  for (const Context &context : contexts()) {
    const Current current(context);
    const std::string name = reinterpret_cast<const char *>(api().glGetString(GL_RENDERER));
    const bool isSoftware =
        std::ranges::any_of(std::array{"llvmpipe", "softpipe", "SwiftShader", "Basic Render"},
                            [&](const char *word) { return name.find(word) != std::string::npos; });
    found.push_back({name, !isSoftware});
  }
  return found;
}

/// They are found once, since another thread may be using a context after that.
std::vector<Offer> offers() {
  static const auto *const all = new std::vector(findOffers());
  return *all;
}

} // namespace

const Driver opengl{"opengl", offers, [](size_t index) -> std::unique_ptr<Backend> {
                      return std::make_unique<OpenGl>(contexts()[index]);
                    }};

} // namespace cotan::gpu
