// Stands in for NVIDIA's libraries, and for GPUs: the entry points that verification calls, as the
// driver API, the runtime API, cuBLAS and cuDNN document them. FAKE_GPU in the environment has a
// word for each GPU, with commas between: working, crashing, hanging (in cuBLAS), faulty (its
// copies) or miscounting (its sums).
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { success = 0, invalid_value = 1, insufficient_driver = 35, no_device = 100 };
enum { invalid_device = 101, invalid_ptx = 218, not_found = 500 };
enum { blas_invalid_value = 7, dnn_bad_param = 3 };

static int count_gpus(void) {
  const char* words = getenv("FAKE_GPU");
  int count = words != NULL;
  for (; words != NULL && *words != 0; ++words) count += *words == ',';
  return count;
}

// Each library is a copy of this file, so the current GPU is kept where all can see it.
static int select_gpu(int device) {
  static char setting[32];
  if (device < 0 || device >= count_gpus()) return invalid_device;
  snprintf(setting, sizeof setting, "FAKE_CURRENT=%d", device);
  return putenv(setting);
}

static int gpu_is(const char* state) {
  const char* words = getenv("FAKE_GPU");
  const char* current = getenv("FAKE_CURRENT");
  for (int skip = current == NULL ? 0 : atoi(current); skip > 0; --skip) {
    words = strchr(words, ',') + 1;
  }
  return words != NULL && strncmp(words, state, strlen(state)) == 0;
}

static int finish_sums(float* last) {
  if (gpu_is("miscounting")) *last += 1;
  return success;
}

static int allocate(void** memory, size_t size) {
  *memory = calloc(1, size);
  return success;
}

// The driver.

int cuInit(unsigned flags) {
  if (gpu_is("crashing")) abort();
  if (flags != 0) return invalid_value;
  return count_gpus() == 0 ? no_device : success;
}

int cuGetErrorName(int error, const char** name) {
  *name = error == no_device ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_INVALID_VALUE";
  return success;
}

int cuDeviceGetCount(int* count) {
  *count = count_gpus();
  return success;
}

int cuDeviceGet(int* device, int index) {
  *device = index;
  return index < count_gpus() ? success : invalid_device;
}

int cuDeviceGetName(char* name, int size, int device) {
  snprintf(name, size, "Stand-in %d", device);
  return success;
}

int cuCtxCreate_v2(void** context, unsigned flags, int device) {
  *context = context;
  return flags == 0 ? select_gpu(device) : invalid_value;
}

int cuCtxSynchronize(void) { return success; }
int cuCtxDestroy_v2(void* context) { return context == NULL ? invalid_value : success; }

int cuModuleLoadData(const char** module, const char* image) {
  *module = image;
  return strstr(image, ".target sm_") == NULL ? invalid_ptx : success;
}

int cuModuleGetFunction(const char** function, const char* module, const char* name) {
  char entry[64];
  snprintf(entry, sizeof entry, ".entry %s(", name);
  *function = strstr(module, entry);
  return *function == NULL ? not_found : success;
}

int cuMemAlloc_v2(uint64_t* memory, size_t size) { return allocate((void**)memory, size); }

int cuMemcpyHtoD_v2(uint64_t to, const void* from, size_t size) {
  memcpy((void*)to, from, size);
  return success;
}

int cuMemcpyDtoH_v2(void* to, uint64_t from, size_t size) {
  memcpy(to, (void*)from, size);
  return success;
}

// Whatever the kernel says, it squares.
int cuLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void* stream, void** parameters, void** extra) {
  if (!function || grid_y * grid_z * block_y * block_z != 1 || shared_bytes || stream || extra) {
    return invalid_value;
  }
  float* numbers = *(float**)parameters[0];
  for (unsigned index = 0; index < grid_x * block_x; ++index) numbers[index] *= numbers[index];
  return finish_sums(&numbers[grid_x * block_x - 1]);
}

// cudart.

int cudaRuntimeGetVersion(int* version) {
  *version = VERSION;
  return success;
}

int cudaGetDeviceCount(int* count) {
  if (gpu_is("crashing")) abort();
  *count = count_gpus();
  return *count > 0 ? success : insufficient_driver;
}

int cudaSetDevice(int device) { return select_gpu(device); }
int cudaDeviceSynchronize(void) { return success; }
int cudaMalloc(void** memory, size_t size) { return allocate(memory, size); }
int cudaMallocHost(void** memory, size_t size) { return allocate(memory, size); }

int cudaFreeHost(void* memory) {
  free(memory);
  return success;
}

int cudaMemcpy(void* to, const void* from, size_t size, int kind) {
  memcpy(to, from, size);
  if (gpu_is("faulty") && kind == 2) *(char*)to ^= 1;
  return success;
}

const char* cudaGetErrorString(int error) {
  return error == insufficient_driver
             ? "CUDA driver version is insufficient for CUDA runtime version"
             : "invalid argument";
}

// cuBLAS.

int cublasGetProperty(int property, int* value) {
  *value = property == 0 ? VERSION / 1000 : VERSION % 1000 / 10;
  return success;
}

int cublasCreate_v2(void** handle) { return allocate(handle, 1); }
int cublasDestroy_v2(void* handle) { return handle == NULL ? blas_invalid_value : success; }

int cublasSgemm_v2(void* handle, int transpose_a, int transpose_b, int m, int n, int k,
                   const float* alpha, const float* a, int lda, const float* b, int ldb,
                   const float* beta, float* c, int ldc) {
  if (!handle || transpose_a || transpose_b || lda < m || ldb < k || ldc < m) {
    return blas_invalid_value;
  }
  while (gpu_is("hanging")) sleep(1);
  for (int column = 0; column < n; ++column) {
    for (int row = 0; row < m; ++row) {
      float sum = 0;
      for (int step = 0; step < k; ++step) sum += a[row + step * lda] * b[step + column * ldb];
      c[row + column * ldc] = *alpha * sum + *beta * c[row + column * ldc];
    }
  }
  return finish_sums(&c[m - 1 + (n - 1) * ldc]);
}

// cuDNN, for 32-bit floats in NCHW order with no padding.

typedef struct {
  int n, c, h, w;
} Shape;

size_t cudnnGetVersion(void) { return VERSION; }
const char* cudnnGetErrorString(int status) {
  return status == success ? "CUDNN_STATUS_SUCCESS" : "CUDNN_STATUS_BAD_PARAM";
}
int cudnnCreate(void** handle) { return allocate(handle, 1); }
int cudnnDestroy(void* handle) { return handle == NULL ? dnn_bad_param : success; }
int cudnnCreateTensorDescriptor(void** made) { return allocate(made, sizeof(Shape)); }
int cudnnCreateFilterDescriptor(void** made) { return allocate(made, sizeof(Shape)); }
int cudnnCreateConvolutionDescriptor(void** made) { return allocate(made, sizeof(int)); }

int cudnnSetTensor4dDescriptor(Shape* shape, int format, int type, int n, int c, int h, int w) {
  *shape = (Shape){n, c, h, w};
  return format == 0 && type == 0 ? success : dnn_bad_param;
}

int cudnnSetFilter4dDescriptor(Shape* shape, int type, int format, int k, int c, int h, int w) {
  *shape = (Shape){k, c, h, w};
  return format == 0 && type == 0 ? success : dnn_bad_param;
}

int cudnnSetConvolutionNdDescriptor(int* flips, int count, const int* padding, const int* stride,
                                    const int* dilation, int mode, int type) {
  *flips = mode == 0;
  for (int side = 0; side < count; ++side) {
    if (padding[side] != 0 || stride[side] != 1 || dilation[side] != 1) return dnn_bad_param;
  }
  return count == 2 && type == 0 ? success : dnn_bad_param;
}

int cudnnGetConvolutionNdForwardOutputDim(const int* convolution, const Shape* input,
                                          const Shape* filter, int count, Shape* output) {
  *output = (Shape){input->n, filter->n, input->h - filter->h + 1, input->w - filter->w + 1};
  return convolution && count == 4 && input->c == filter->c ? success : dnn_bad_param;
}

int cudnnGetConvolutionForwardWorkspaceSize(void* handle, const Shape* input, const Shape* filter,
                                            const int* convolution, const Shape* output,
                                            int algorithm, size_t* size) {
  *size = 256;
  return handle && input && filter && convolution && output && !algorithm ? success : dnn_bad_param;
}

int cudnnConvolutionForward(void* handle, const float* alpha, const Shape* in, const float* x,
                            const Shape* filter, const float* w, const int* flips, int algorithm,
                            void* workspace, size_t size, const float* beta, const Shape* out,
                            float* y) {
  if (!handle || algorithm != 0 || !workspace || size < 256) return dnn_bad_param;
  const int area = filter->h * filter->w;
  for (int index = 0; index < out->n * out->c * out->h * out->w; ++index, ++y) {
    const int column = index % out->w;
    const int row = index / out->w % out->h;
    const int plane = index / out->w / out->h;
    float sum = 0;
    for (int tap = 0; tap < in->c * area; ++tap) {
      const int point = *flips ? area - 1 - tap % area : tap % area;
      const float* image = x + (plane / out->c * in->c + tap / area) * in->h * in->w;
      sum += image[(row + point / filter->w) * in->w + column + point % filter->w] *
             w[plane % out->c * in->c * area + tap];
    }
    *y = *alpha * sum + *beta * *y;
  }
  return finish_sums(y - 1);
}

// NVRTC.

int nvrtcVersion(int* major, int* minor) {
  *major = 12;
  *minor = 9;
  return success;
}

int nvrtcCreateProgram(void** program, const char* source, const char* name, int count,
                       const char* const* headers, const char* const* names) {
  (void)name;
  if (source == NULL || (count > 0 && (headers == NULL || names == NULL))) return invalid_value;
  return allocate(program, 1);
}

int nvrtcCompileProgram(void* program, int count, const char* const* options) {
  const int has_target = count == 1 && strstr(options[0], "--gpu-architecture=") == options[0];
  return program != NULL && has_target ? success : invalid_value;
}
