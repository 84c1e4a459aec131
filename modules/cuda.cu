// The GPU engine's device, on CUDA's default stream. It holds no optics: see src/backend/gpu.
#include "backend/gpu/device.h"

#include <atomic>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cufft.h>
#include <map>
#include <mutex>
#include <tuple>

namespace {

constexpr unsigned THREADS_A_BLOCK = 128;
constexpr size_t MOST_PLANS = 32;

// All contexts of a process share one device.
std::mutex libraries;
std::atomic<const char *> failure{nullptr};
int device = -1;
cublasHandle_t blas;
std::map<std::tuple<int, int, int>, cufftHandle> plans;
void *fft_work;
size_t fft_work_bytes;

bool fail(const char *cause) {
    const char *none = nullptr;
    failure.compare_exchange_strong(none, cause);
    return false;
}

bool succeeded(cudaError_t status) {
    return status == cudaSuccess || fail(cudaGetErrorString(status));
}

bool succeeded(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS || fail(cublasGetStatusString(status));
}

bool succeeded(cufftResult status) {
    return status == CUFFT_SUCCESS ||
           fail(status == CUFFT_ALLOC_FAILED ? "cuFFT ran out of memory" : "cuFFT failed");
}

// The choice of device belongs to a thread, and calls come from several.
bool ready() {
    return !failure.load() && succeeded(cudaSetDevice(device));
}

const char *open_device(int index) {
    const std::lock_guard<std::mutex> lock(libraries);
    int count = 0;
    if (device < 0 && succeeded(cudaGetDeviceCount(&count)) &&
        (count > 0 || fail("none was found")) && succeeded(cudaSetDevice(index % count)) &&
        succeeded(cublasCreate(&blas)))
        device = index % count;
    return failure.exchange(nullptr);
}

const char *finish() {
    if (ready())
        succeeded(cudaDeviceSynchronize());
    return failure.exchange(nullptr);
}

size_t free_bytes() {
    size_t unused = 0, total = 0;
    return ready() && succeeded(cudaMemGetInfo(&unused, &total)) ? unused : 0;
}

// Running out of memory is the caller's to report, so it must not linger as an error here.
void *allocate(size_t bytes) {
    void *memory = nullptr;
    return ready() && cudaMalloc(&memory, bytes) == cudaSuccess ? memory
                                                                : (cudaGetLastError(), nullptr);
}

void release(void *memory) {
    cudaFree(memory);
}

void upload(void *to, const void *from, size_t bytes) {
    if (ready())
        succeeded(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
}

void download(void *to, const void *from, size_t bytes) {
    if (ready())
        succeeded(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
}

void clear(void *memory, size_t bytes) {
    if (ready())
        succeeded(cudaMemsetAsync(memory, 0, bytes));
}

#define DEFINE_KERNEL(name)                                                                        \
    __global__ void kernel_##name(const KernelArguments arguments, size_t elements) {              \
        const size_t element = size_t{blockIdx.x} * blockDim.x + threadIdx.x;                      \
        if (element < elements)                                                                    \
            element_##name(&arguments, element);                                                   \
    }
EACH_GPU_KERNEL(DEFINE_KERNEL)

void launch(GpuKernel kernel, const KernelArguments *arguments, size_t elements) {
#define LIST_KERNEL(name) kernel_##name,
    static void (*const KERNELS[])(KernelArguments, size_t) = {EACH_GPU_KERNEL(LIST_KERNEL)};
    void *parameters[] = {const_cast<KernelArguments *>(arguments), &elements};
    const auto blocks = static_cast<unsigned>((elements + THREADS_A_BLOCK - 1) / THREADS_A_BLOCK);
    if (blocks > 0 && ready())
        succeeded(cudaLaunchKernel(reinterpret_cast<const void *>(KERNELS[kernel]), dim3(blocks),
                                   dim3(THREADS_A_BLOCK), parameters, 0, nullptr));
}

// cuBLAS is column-major, so it is asked for the transposed product, b^T a^T.
void multiply(const Product *p) {
    const std::lock_guard<std::mutex> lock(libraries);
    const cudaDataType_t type = p->is_complex ? CUDA_C_32F : CUDA_R_32F;
    const cuComplex scale = {p->scale, 0}, zero = {0, 0};
    if (ready())
        succeeded(cublasGemmEx(
            blas, p->b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, p->columns, p->rows,
            p->inner, &scale, p->b, type, p->b_transposed ? p->inner : p->columns, p->a, type,
            p->inner, &zero, p->c, type, p->columns,
            p->on_tensor_cores ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
            CUBLAS_GEMM_DEFAULT));
}

// All plans share one work area, since they run one after another.
bool make_plan(int count, int rows, int columns, cufftHandle *plan) {
    int sizes[] = {rows > 1 ? rows : columns, columns};
    size_t bytes = 0;
    if (!succeeded(cufftCreate(plan)))
        return false;
    if (!succeeded(cufftSetAutoAllocation(*plan, 0)) ||
        !succeeded(cufftMakePlanMany(*plan, rows > 1 && columns > 1 ? 2 : 1, sizes, nullptr, 1, 0,
                                     nullptr, 1, 0, CUFFT_C2C, count, &bytes)))
        return cufftDestroy(*plan), false;
    if (bytes <= fft_work_bytes)
        return true;
    cudaFree(fft_work);
    fft_work = allocate(bytes);
    fft_work_bytes = fft_work ? bytes : 0;
    return fft_work || (cufftDestroy(*plan), succeeded(CUFFT_ALLOC_FAILED));
}

void transform(Pair *fields, int count, int rows, int columns, int inverse) {
    const std::lock_guard<std::mutex> lock(libraries);
    const auto shape = std::make_tuple(count, rows, columns);
    if (!ready() || (rows == 1 && columns == 1))
        return;
    if (!plans.count(shape)) {
        if (plans.size() == MOST_PLANS) {
            cudaDeviceSynchronize();
            for (const auto &entry : plans)
                cufftDestroy(entry.second);
            plans.clear();
        }
        cufftHandle plan;
        if (!make_plan(count, rows, columns, &plan))
            return;
        plans[shape] = plan;
    }
    auto *data = reinterpret_cast<cufftComplex *>(fields);
    if (!fft_work || succeeded(cufftSetWorkArea(plans[shape], fft_work)))
        succeeded(cufftExecC2C(plans[shape], data, data, inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
}

} // namespace

extern "C" __attribute__((visibility("default")))
const GpuOps ONN_MODULE = {open_device, finish, free_bytes, allocate, release,  upload,
                           download,    clear,  launch,     multiply, transform};
