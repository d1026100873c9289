package engine

import (
	"slices"
	"strconv"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// A stack is what is pinned for one major version of CUDA.
type stack struct {
	major   int
	version string // of the runtime
	runtime wheel
	// nvidia holds what the runtime's provider links, each library after those that it links itself.
	nvidia []wheel
	// kernels lists the GPUs that the provider was compiled for.
	kernels []capability
}

// stacks goes from the newest to the oldest. A driver runs every release of its own major version, and of earlier ones.
var stacks = []*stack{&cuda13, &cuda12}

// cuda13 needs driver 580.
var cuda13 = stack{
	major: 13, version: pinnedVersion, kernels: []capability{75, 80, 86, 89, 90, 120},
	runtime: microsoft("onnxruntime-gpu", "onnxruntime_gpu-1.32.0-cp312-cp312-manylinux_2_28_x86_64.whl",
		"09637f3e38a1addc308dec5ef825a36eeb786e9615f45ec76aa29909df5cdd36", 251396935, linuxLibrary, sharedProvider, cudaProvider),
	nvidia: []wheel{
		nvidia13("cudart", "nvidia-cuda-runtime", "nvidia_cuda_runtime-13.0.96-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
			"7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548", 2243632, "libcudart.so.13"),
		nvidia13("cuBLAS", "nvidia-cublas", "nvidia_cublas-13.1.0.3-py3-none-manylinux_2_27_x86_64.whl",
			"ee8722c1f0145ab246bccb9e452153b5e0515fd094c3678df50b2a0888b8b171", 423133236, "libcublasLt.so.13", "libcublas.so.13"),
		nvidia13("cuRAND", "nvidia-curand", "nvidia_curand-10.4.0.35-py3-none-manylinux_2_27_x86_64.whl",
			"1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc", 59544258, "libcurand.so.10"),
	},
}

// cuda12 has the last runtime for CUDA 12 on PyPI. Our graphs use neither cuFFT nor cuDNN, but its provider does not
// load without them. NVIDIA's forward compatibility would spare this stack, but serves only data-centre GPUs.
var cuda12 = stack{
	major: 12, version: "1.26.0", kernels: []capability{60, 70, 75, 80, 86, 90},
	runtime: microsoft("onnxruntime-gpu", "onnxruntime_gpu-1.26.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
		"3c01119ed4d9449d60367fa8ccffcd02bd3fe736754284e4b198d131f54edad6", 276971796, "libonnxruntime.so.1.26.0", sharedProvider, cudaProvider),
	nvidia: []wheel{
		nvidia12("cudart", "cuda_runtime", "12.8.90-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64",
			"adade8dcbd0edf427b7204d480d6066d33902cab2a4707dcfc48a2d0fd44ab90", 954765, "libcudart.so.12"),
		nvidia12("cuBLAS", "cublas", "12.8.4.1-py3-none-manylinux_2_27_x86_64",
			"8ac4e771d5a348c551b2a426eda6193c19aa630236b418086020df5ba9667142", 594346921, "libcublasLt.so.12", "libcublas.so.12"),
		nvidia12("cuRAND", "curand", "10.3.9.90-py3-none-manylinux_2_27_x86_64",
			"b32331d4f4df5d6eefa0554c565b626c7216f87a06a4f56fab27c3b68a830ec9", 63619976, "libcurand.so.10"),
		nvidia12("cuFFT", "cufft", "11.3.3.83-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64",
			"4d2dd21ec0b88cf61b62e6b43564355e5222e4a3fb394cac0db101f2dd0d4f74", 193118695, "libcufft.so.11"),
		// cuDNN would open its parts by itself, but might then find those of another release on the loader's path.
		nvidia12("cuDNN", "cudnn", "9.10.2.21-py3-none-manylinux_2_27_x86_64",
			"949452be657fa16687d0930933f032835951ef0892b37d2d53824d1a84dc97a8", 706758467,
			"libcudnn_graph.so.9", "libcudnn_ops.so.9", "libcudnn_cnn.so.9", "libcudnn_adv.so.9", "libcudnn_heuristic.so.9",
			"libcudnn_engines_precompiled.so.9", "libcudnn_engines_runtime_compiled.so.9", "libcudnn.so.9"),
	},
}

// stackFor gives the newest stack that a driver runs, or nil. version is as in cudaState.
func stackFor(version int) *stack {
	at := slices.IndexFunc(stacks, func(s *stack) bool { return 1000*s.major <= version })
	if at < 0 {
		return nil
	}
	return stacks[at]
}

// CUDAVersion checks that a major version of CUDA is pinned. 0 stands for the one that this machine's driver runs or,
// without such a driver, for the newest.
func CUDAVersion(major int) (int, error) {
	if major != 0 {
		return major, fault.OneOf("--cuda", strconv.Itoa(major), "12", "13")
	}
	if s := stackFor(probeDriver().version); s != nil {
		return s.major, nil
	}
	return stacks[0].major, nil
}

func (s *stack) fetchAdvice() string {
	return "run modbias fetch --device cuda --cuda " + strconv.Itoa(s.major) + " on a connected machine and set MODBIAS_CACHE to a copy of its folder"
}
