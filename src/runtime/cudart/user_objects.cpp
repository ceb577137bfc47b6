// Resources of the program's that graphs keep alive.

#include "runtime/cudart/call.hpp"

using namespace bankshot::runtime;

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned references,
                                 unsigned flags) {
  return call([&](Context& context) {
    require(object != nullptr && flags == cudaUserObjectNoDestructorSync);
    *object = context.graphs.user_objects.create(data, destroy, references);
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned references) {
  return query([&](Context& context) { context.graphs.user_objects.retain(nullptr, object, references); });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned references) {
  return query([&](Context& context) { context.graphs.user_objects.release(nullptr, object, references); });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned references, unsigned flags) {
  return call([&](Context& context) {
    require(context.graphs.graphs.contains(graph));
    context.graphs.user_objects.retain(graph, object, references);
    if ((flags & cudaGraphUserObjectMove) != 0) context.graphs.user_objects.release(nullptr, object, references);
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned references) {
  return call([&](Context& context) {
    require(context.graphs.graphs.contains(graph));
    context.graphs.user_objects.release(graph, object, references);
  });
}
