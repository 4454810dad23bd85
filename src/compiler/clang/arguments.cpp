#include "compiler/clang/arguments.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Path.h>

namespace dc::compiler {
namespace {

using namespace clang;

/// The template arguments of `type`, if it is an instance of `dc::detail::name`.
const TemplateArgumentList* instance_of(QualType type, std::string_view name) {
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  return instance != nullptr && is_detail(*instance, name) ? &instance->getTemplateArgs() : nullptr;
}

/// The closure, functor or function that the user wrote.
const NamedDecl& users_kernel(const FunctionDecl& entry) {
  const QualType kernel = entry.getTemplateSpecializationArgs()->get(0).getAsType();
  if (const auto* function = instance_of(kernel, "FunctionKernel")) return *function->get(0).getAsDecl();
  if (const CXXRecordDecl* functor = kernel->getAsCXXRecordDecl()) return *functor;
  return entry;
}

std::string name_of(const NamedDecl& kernel) {
  const ASTContext& context = kernel.getASTContext();
  std::string name;
  llvm::raw_string_ostream out(name);
  if (const auto* closure = dyn_cast<CXXRecordDecl>(&kernel); closure != nullptr && closure->isLambda()) {
    const PresumedLoc place = context.getSourceManager().getPresumedLoc(closure->getLocation());
    out << "lambda at " << llvm::sys::path::filename(place.getFilename()) << ':' << place.getLine();
  } else {
    PrintingPolicy policy = context.getPrintingPolicy();
    policy.SuppressUnwrittenScope = true;
    kernel.getNameForDiagnostic(out, policy, true);
  }
  return name;
}

bool holds_pointer(QualType type) {
  const Type* element = type->getBaseElementTypeUnsafe();
  const CXXRecordDecl* record = element->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition()) return element->isPointerType() || element->isReferenceType();
  return llvm::any_of(record->bases(), [](const CXXBaseSpecifier& base) { return holds_pointer(base.getType()); }) ||
         llvm::any_of(record->fields(), [](const FieldDecl* field) { return holds_pointer(field->getType()); });
}

class LayoutReader {
 public:
  LayoutReader(const NamedDecl& kernel, KernelSource& source)
      : context_(kernel.getASTContext()), kernel_(kernel), source_(source) {}

  /// The capture or parameter that is being read, and the path to a part of it.
  struct Path {
    std::string name;
    SourceLocation location;
    QualType whole;  ///< The outermost type on the way that the user did not write: what an error should name.
    bool in_union = false;
  };

  void read(QualType type, std::uint64_t offset, Path path) {
    if (const auto* handle = instance_of(type, "Handle")) return add_buffer(handle->get(0).getAsType(), offset, path);
    if (const auto* marked = instance_of(type, "Marked")) {
      source_.marked.push_back({offset, static_cast<std::uint64_t>(context_.getTypeSizeInChars(type).getQuantity())});
      return read(marked->get(0).getAsType(), offset, path);
    }
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    const bool is_users =
        record != nullptr && (record->isLambda() || record->getQualifiedNameAsString() == "dc::actor::Arguments" ||
                              is_detail(*record, "CopyKernel") || is_detail(*record, "FillKernel") ||
                              !context_.getSourceManager().isInSystemHeader(record->getLocation()));
    if (is_users || path.whole.isNull()) path.whole = type;

    if (type->isFunctionPointerType() || type->isMemberFunctionPointerType()) {
      refuse(path, "is or holds a pointer to a function; pass a lambda that calls the function instead");
    } else if (type->isPointerType() || type->isReferenceType()) {
      refuse(path, std::string(context_.hasSameType(path.whole, type) ? "points" : "holds a pointer") +
                       " into the host's memory; put the data in a dc::Buffer or a std::array and use that");
    } else if (const ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
      const QualType element = array->getElementType();
      const auto found = [&] { return source_.buffers.size() + source_.marked.size(); };
      const std::size_t before = found();
      for (std::uint64_t i = 0; i < array->getZExtSize() && (i == 0 || found() != before); ++i) {
        Path inner = path;
        inner.name += "[" + std::to_string(i) + "]";
        read(element, offset + (i * context_.getTypeSizeInChars(element).getQuantity()), inner);
      }
    } else if (record != nullptr && record->isDynamicClass()) {
      refuse(path, "has virtual functions or bases; use a template parameter or std::variant");
    } else if (record != nullptr) {
      path.in_union |= record->isUnion();
      read_record(*record, offset, path, is_users);
    }
  }

  [[nodiscard]] bool failed() const { return !refused_.empty(); }

 private:
  void read_record(const CXXRecordDecl& record, std::uint64_t offset, const Path& path, bool is_users) {
    const ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
    for (const CXXBaseSpecifier& base : record.bases()) {
      Path inner = path;
      if (const auto* parameter = instance_of(base.getType(), "Parameter")) {
        const ParmVarDecl* declared =
            cast<FunctionDecl>(kernel_).getParamDecl(parameter->get(0).getAsIntegral().getZExtValue() + 1);
        inner = {declared->getNameAsString(), declared->getLocation(), declared->getType()};
      }
      read(base.getType(), offset + layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(),
           inner);
    }
    for (const FieldDecl* field : record.fields()) {
      Path inner = is_users
                       ? Path{path.name, path.name.empty() ? field->getLocation() : path.location, {}, path.in_union}
                       : path;
      const LambdaCapture* capture = record.isLambda() ? record.getCapture(field->getFieldIndex()) : nullptr;
      const StringRef name =
          capture != nullptr && capture->capturesVariable() ? capture->getCapturedVar()->getName() : field->getName();
      if (is_users) inner.name += (inner.name.empty() ? "" : ".") + name.str();
      if (capture != nullptr) inner.location = capture->getLocation();
      if (capture == nullptr || is_by_value(record, *capture, inner)) {
        read(field->getType(), offset + (layout.getFieldOffset(field->getFieldIndex()) / 8), inner);
      }
    }
  }

  bool is_by_value(const CXXRecordDecl& closure, const LambdaCapture& capture, const Path& path) {
    if (capture.getCaptureKind() == LCK_This) {
      report(path,
             "captures 'this', which points into the host's memory; capture the members that it needs, as in [x = x], "
             "or [*this]");
    } else if (capture.getCaptureKind() == LCK_ByRef || capture.getCaptureKind() == LCK_VLAType) {
      const SourceLocation ampersand =
          capture.isImplicit() ? closure.getLocation().getLocWithOffset(1) : capture.getLocation().getLocWithOffset(-1);
      const DiagnosticBuilder error = report(
          path,
          "captures '" + path.name +
              "' by reference; capture by value, as with [=]: a dc::Buffer is a handle, so writes to it still arrive");
      if (ampersand.isFileID() && *context_.getSourceManager().getCharacterData(ampersand) == '&') {
        error << FixItHint::CreateReplacement(CharSourceRange::getCharRange(ampersand, ampersand.getLocWithOffset(1)),
                                              capture.isImplicit() ? "=" : "");
      }
    } else {
      return true;
    }
    return false;
  }

  void add_buffer(QualType element, std::uint64_t offset, const Path& path) {
    if (path.in_union) refuse(path, "holds a buffer that may not be there; use an empty dc::Buffer to stand for none");
    const TypeInfoChars size = context_.getTypeInfoInChars(element);
    source_.buffers.push_back({path.name, offset, static_cast<std::uint64_t>(size.Width.getQuantity()),
                               static_cast<std::uint64_t>(size.Align.getQuantity()), element.isConstQualified(),
                               holds_pointer(element)});
  }

  void refuse(const Path& path, const std::string& reason) {
    if (llvm::is_contained(refused_, path.location)) return;
    report(path, "takes '" + path.name + "' of type '" +
                     path.whole.getUnqualifiedType().getAsString(context_.getPrintingPolicy()) + "', which " + reason);
  }

  DiagnosticBuilder report(const Path& path, const std::string& message) {
    refused_.push_back(path.location);
    DiagnosticsEngine& diagnostics = context_.getDiagnostics();
    DiagnosticBuilder error =
        diagnostics.Report(path.location, diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "kernel '%0' %1"));
    error << source_.name << message;
    return error;
  }

  ASTContext& context_;
  const NamedDecl& kernel_;
  KernelSource& source_;
  std::vector<SourceLocation> refused_;
};

}  // namespace

bool is_detail(const NamedDecl& decl, std::string_view name) {
  return decl.getIdentifier() != nullptr && decl.getName() == StringRef(name) &&
         decl.getQualifiedNameAsString() == "dc::detail::" + std::string(name);
}

SourceLocation kernel_location(const FunctionDecl& entry) { return users_kernel(entry).getLocation(); }

std::optional<KernelSource> describe_kernel(const FunctionDecl& entry) {
  const TemplateArgumentList& parameters = *entry.getTemplateSpecializationArgs();
  const QualType block = parameters[1].getAsType();
  const TypeInfoChars size = entry.getASTContext().getTypeInfoInChars(block);
  const NamedDecl& kernel = users_kernel(entry);
  KernelSource source{name_of(kernel),
                      parameters[2].getAsIntegral().getZExtValue(),
                      static_cast<std::uint64_t>(size.Width.getQuantity()),
                      static_cast<std::uint64_t>(size.Align.getQuantity()),
                      {}};
  LayoutReader reader(kernel, source);
  reader.read(block, 0, {"", kernel.getLocation(), {}});
  std::ranges::sort(source.buffers, {}, &BufferSlot::offset);
  return reader.failed() ? std::nullopt : std::optional(source);
}

}  // namespace dc::compiler
