// The compiled part of the Python package. A call whose arguments are NumPy arrays of just the
// right kind runs no Python; any other argument first goes through a function that the package
// supplies.
#include "Program/Program.h"
#include "runtime/block_pool.h"

#include "llvm/ADT/SmallVector.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace cotan {
namespace {

/// malloc recycles smaller results by itself.
constexpr int64_t smallestPooledBytes = int64_t{1} << 15;

struct CompileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Messages may quote text that is not UTF-8.
nb::str toText(llvm::StringRef text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), text.size(), "backslashreplace"));
}

[[noreturn]] void raiseOutOfMemory(const std::string &message) {
  PyErr_SetString(PyExc_MemoryError, message.c_str());
  throw nb::python_error();
}

/// The memory of a large result, which goes back to the pool with the last array that uses it.
struct ResultMemory {
  explicit ResultMemory(int64_t bytes) : block(runtime::takeBlock(bytes)), bytes(bytes) {
    if (!block.address)
      raiseOutOfMemory("cannot allocate " + std::to_string(bytes) + " bytes for a result");
  }
  ResultMemory(const ResultMemory &) = delete;
  ~ResultMemory() { runtime::giveBlock(block); }

  static int exportBuffer(PyObject *self, Py_buffer *view, int flags) {
    const ResultMemory &memory = *nb::inst_ptr<ResultMemory>(self);
    return PyBuffer_FillInfo(view, self, memory.block.address, memory.bytes, 0, flags);
  }

  runtime::PooledBlock block;
  int64_t bytes;
};

/// Holds the memory of arrays in place for the length of a call.
class Views {
public:
  explicit Views(size_t most) { views.reserve(most); }
  Views(const Views &) = delete;
  ~Views() {
    for (Py_buffer &view : views)
      PyBuffer_Release(&view);
  }

  /// No format is asked for, since the types of ml_dtypes have none.
  const Py_buffer &add(nb::handle array) {
    if (PyObject_GetBuffer(array.ptr(), &views.emplace_back(), PyBUF_STRIDES) != 0) {
      views.pop_back();
      throw nb::python_error();
    }
    return views.back();
  }

private:
  llvm::SmallVector<Py_buffer, 16> views;
};

/// Whether each is reverse, and with respect to which arguments.
using Derivatives = std::vector<std::pair<bool, std::vector<int64_t>>>;

class Executable {
public:
  Executable(const nb::bytes &text, const nb::bytes &name, bool strictFp, const std::string &cpu,
             const std::string &device, const std::string &debug, const Derivatives &derivatives)
      : ndarray(nb::module_::import_("numpy").attr("ndarray")),
        dtypeName(nb::steal(PyUnicode_InternFromString("dtype"))) {
    const Source source{{text.c_str(), text.size()}, {name.c_str(), name.size()}};
    auto made = [&]() -> llvm::Expected<std::unique_ptr<Program>> {
      const nb::gil_scoped_release released;
      llvm::Expected<Debugging> debugging = parseDebugging(debug);
      if (!debugging)
        return debugging.takeError();
      Options options{strictFp, cpu, *debugging, {}, device};
      for (const auto &[isReverse, wrt] : derivatives)
        options.derivatives.push_back({isReverse, wrt});
      return Program::create(source, options);
    }();
    if (!made)
      throw CompileError(toText(toString(made.takeError())).c_str());
    program = std::move(*made);
    inputs = slotsOf(program->signature().inputs);
    outputs = slotsOf(program->signature().outputs);
  }

  nb::tuple call(const nb::tuple &arguments, nb::handle convert) const {
    if (arguments.size() != inputs.size())
      throw nb::type_error("wrong number of arguments");
    Views views(2 * inputs.size() + outputs.size());
    llvm::SmallVector<const void *, 16> from;
    llvm::SmallVector<void *, 16> to;
    for (size_t i = 0; i < inputs.size(); ++i) {
      std::optional<const void *> address = addressIfFit(arguments[i], inputs[i], views);
      if (!address)
        address = addressIfFit(convert(i, arguments[i]), inputs[i], views);
      if (!address)
        throw nb::type_error("an argument was not converted to its type");
      from.push_back(*address);
    }
    auto results = nb::steal<nb::tuple>(PyTuple_New(outputs.size()));
    for (size_t i = 0; i < outputs.size(); ++i) {
      nb::object result = allocate(outputs[i]);
      to.push_back(views.add(result).buf);
      PyTuple_SET_ITEM(results.ptr(), i, result.release().ptr());
    }
    llvm::Error error = [&] {
      const nb::gil_scoped_release released;
      return program->call(from.data(), to.data());
    }();
    if (error && program->isOnGpu())
      throw std::runtime_error(toString(std::move(error)));
    if (error)
      raiseOutOfMemory(toString(std::move(error)));
    return results;
  }

  nb::list inputTypes() const { return typesOf(inputs); }
  nb::list outputTypes() const { return typesOf(outputs); }
  int64_t workspaceBytes() const { return program->workspaceBytes(); }

  nb::list remarks() const {
    nb::list all;
    for (const Remark &remark : program->remarks())
      all.append(nb::make_tuple(toText(remark.topic()), toText(remark.place), toText(remark.text)));
    return all;
  }

private:
  struct Slot {
    const ArrayType *type;
    nb::object shape, dtype;
  };

  static std::vector<Slot> slotsOf(llvm::ArrayRef<ArrayType> types) {
    const nb::object findDtype = nb::module_::import_("cotan._arrays").attr("find_dtype");
    std::vector<Slot> slots;
    for (const ArrayType &type : types) {
      nb::list shape;
      for (const int64_t extent : type.shape)
        shape.append(extent);
      slots.push_back({&type, nb::tuple(shape), findDtype(type.dtype->name.data())});
    }
    return slots;
  }

  static nb::list typesOf(llvm::ArrayRef<Slot> slots) {
    nb::list types;
    for (const Slot &slot : slots)
      types.append(nb::make_tuple(slot.shape, slot.dtype));
    return types;
  }

  std::optional<const void *> addressIfFit(nb::handle array, const Slot &slot, Views &views) const {
    if (!array.type().is(ndarray))
      return std::nullopt;
    if (const nb::object dtype = nb::getattr(array, dtypeName);
        !dtype.is(slot.dtype) && !dtype.equal(slot.dtype))
      return std::nullopt;
    const Py_buffer &view = views.add(array);
    const Dtype &dtype = *slot.type->dtype;
    const int64_t alignment = dtype.bytes() / (dtype.kind == Dtype::Complex ? 2 : 1);
    if (!llvm::equal(llvm::ArrayRef(view.shape, view.ndim), slot.type->shape) ||
        !PyBuffer_IsContiguous(&view, 'C') ||
        (view.len != 0 && reinterpret_cast<uintptr_t>(view.buf) % alignment != 0))
      return std::nullopt;
    return view.buf;
  }

  nb::object allocate(const Slot &slot) const {
    const int64_t bytes = slot.type->bytes();
    if (bytes < smallestPooledBytes)
      return ndarray(slot.shape, slot.dtype);
    auto memory = std::make_unique<ResultMemory>(bytes);
    return ndarray(slot.shape, slot.dtype,
                   nb::cast(memory.release(), nb::rv_policy::take_ownership));
  }

  nb::object ndarray, dtypeName;
  std::unique_ptr<Program> program;
  std::vector<Slot> inputs, outputs;
};

} // namespace
} // namespace cotan

NB_MODULE(_native, module) {
  using namespace cotan;
  // Programs that live in a user's globals are no leak.
  nb::set_leak_warnings(false);
  module.attr("version") = COTAN_VERSION;
  const nb::exception<CompileError> error(module, "CompileError");
  error.attr("__module__") = "cotan";
  static const PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void *>(ResultMemory::exportBuffer)}, {0, nullptr}};
  const nb::class_<ResultMemory> memory(module, "ResultMemory", nb::type_slots(slots));
  nb::class_<Executable>(module, "Executable")
      .def(nb::init<const nb::bytes &, const nb::bytes &, bool, const std::string &,
                    const std::string &, const std::string &, const Derivatives &>())
      .def("call", &Executable::call)
      .def("input_types", &Executable::inputTypes)
      .def("output_types", &Executable::outputTypes)
      .def("workspace_bytes", &Executable::workspaceBytes)
      .def("remarks", &Executable::remarks);
  module.def("release_memory", runtime::freeIdleBlocks,
             "Free the memory that is kept for the temporaries and results of later calls.");
}
