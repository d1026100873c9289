package operators

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// The compiler compares abi.h with the header that Microsoft wrote.
func TestOurDeclarationsMatchTheRuntimesHeader(t *testing.T) {
	binding := kit.Must(exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/yalue/onnxruntime_go").Output())(t)
	same := [][2]string{
		{"sizeof(struct custom_op)", "sizeof(OrtCustomOp)"},
		{"TYPE_FLOAT", "ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT"},
		{"TYPE_UINT8", "ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8"},
		{"TYPE_INT8", "ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8"},
		{"TYPE_INT64", "ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64"},
		{"CODE_FAIL", "ORT_FAIL"},
		{"0", "INPUT_OUTPUT_REQUIRED"},
		{"0", "OrtMemTypeDefault"},
	}
	for _, place := range regexp.MustCompile(`AT_(\w+)`).FindAllStringSubmatch(string(kit.Read(t, "abi.h")), -1) {
		same = append(same, [2]string{place[0] + " * sizeof(void *)", "offsetof(OrtApi, " + place[1] + ")"})
	}
	for ours, theirs := range map[string]string{
		"name": "GetName", "provider": "GetExecutionProviderType", "input_memory": "GetInputMemoryType",
		"inputs": "GetInputTypeCount", "input_type": "GetInputType", "input_kind": "GetInputCharacteristic",
		"outputs": "GetOutputTypeCount", "output_type": "GetOutputType", "output_kind": "GetOutputCharacteristic",
		"create": "CreateKernelV2", "compute": "KernelComputeV2", "destroy": "KernelDestroy",
	} {
		same = append(same, [2]string{"offsetof(struct custom_op, " + ours + ")", "offsetof(OrtCustomOp, " + theirs + ")"})
	}

	source := "#include \"abi.h\"\n#include \"onnxruntime_c_api.h\"\n"
	for _, pair := range same {
		source += fmt.Sprintf("_Static_assert((int)(%s) == (int)(%s), %q);\n", pair[0], pair[1], pair[1])
	}
	path := kit.Write(t, t.TempDir(), "check.c", source)
	out, err := exec.CommandContext(t.Context(), "cc", "-fsyntax-only", "-I.", "-I"+strings.TrimSpace(string(binding)), path).CombinedOutput()
	if err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
