package testkit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

const hidden, inner, patch, side, positions, vocabulary = 32, 64, 8, 32, 64, 1024

// TinyModel writes a checkpoint into dir, and returns dir. edit, unless nil, may change its tensors first.
func TinyModel(t testing.TB, dir string, seed uint64, edit func(map[string]safetensors.TensorView)) string {
	t.Helper()
	tower := fmt.Sprintf(`"hidden_size": %d, "intermediate_size": %d, "num_hidden_layers": 2, "num_attention_heads": 2`, hidden, inner)
	Write(t, dir, "config.json", fmt.Sprintf(
		`{"model_type": "siglip", "text_config": {%s, "vocab_size": %d}, "vision_config": {%s, "image_size": %d, "patch_size": %d}}`,
		tower, vocabulary, tower, side, patch))
	Write(t, dir, "preprocessor_config.json", fmt.Sprintf(`{"size": {"height": %d, "width": %d}}`, side, side))
	Write(t, dir, "spiece.model", Vocabulary())

	tensors := map[string]safetensors.TensorView{}
	rng := rand.New(rand.NewPCG(seed, 0))
	add := func(name string, mean, spread float64, shape ...uint64) {
		n := uint64(1)
		for _, size := range shape {
			n *= size
		}
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(mean + spread*rng.NormFloat64())
		}
		tensors[name] = Must(safetensors.NewTensorView(safetensors.F32, shape, linalg.AppendFloat32(nil, values)))(t)
	}
	linear := func(name string, in, out uint64) {
		add(name+"weight", 0, 1/math.Sqrt(float64(in)), out, in)
		add(name+"bias", 0, 0.1, out)
	}
	norm := func(name string) {
		add(name+".weight", 1, 0.1, hidden)
		add(name+".bias", 0, 0.1, hidden)
	}
	mlp := func(name string) {
		linear(name+".fc1.", hidden, inner)
		linear(name+".fc2.", inner, hidden)
	}
	for _, layer := range []string{"text_model.encoder.layers.0", "text_model.encoder.layers.1", "vision_model.encoder.layers.0", "vision_model.encoder.layers.1"} {
		norm(layer + ".layer_norm1")
		norm(layer + ".layer_norm2")
		mlp(layer + ".mlp")
		for _, projection := range []string{"q", "k", "v", "out"} {
			linear(layer+".self_attn."+projection+"_proj.", hidden, hidden)
		}
	}
	add("text_model.embeddings.token_embedding.weight", 0, 1, vocabulary, hidden)
	add("text_model.embeddings.position_embedding.weight", 0, 0.1, positions, hidden)
	norm("text_model.final_layer_norm")
	linear("text_model.head.", hidden, hidden)
	add("vision_model.embeddings.patch_embedding.weight", 0, 0.1, hidden, 3, patch, patch)
	add("vision_model.embeddings.patch_embedding.bias", 0, 0.1, hidden)
	add("vision_model.embeddings.position_embedding.weight", 0, 0.3, side*side/patch/patch, hidden)
	norm("vision_model.post_layernorm")
	add("vision_model.head.probe", 0, 1, 1, 1, hidden)
	linear("vision_model.head.attention.in_proj_", hidden, 3*hidden)
	linear("vision_model.head.attention.out_proj.", hidden, hidden)
	norm("vision_model.head.layernorm")
	mlp("vision_model.head.mlp")
	if edit != nil {
		edit(tensors)
	}
	Write(t, dir, "model.safetensors", Must(safetensors.Serialize(tensors, nil))(t))
	return dir
}

// Vocabulary is a sentencepiece model of bytes, letters and pairs of letters.
func Vocabulary() (model []byte) {
	const normal, unknown, control, single = 1, 2, 3, 6
	add := func(text string, score float32, kind uint64) {
		piece := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), text)
		piece = protowire.AppendFixed32(protowire.AppendTag(piece, 2, protowire.Fixed32Type), math.Float32bits(score))
		piece = protowire.AppendVarint(protowire.AppendTag(piece, 3, protowire.VarintType), kind)
		model = protowire.AppendBytes(protowire.AppendTag(model, 1, protowire.BytesType), piece)
	}
	add("<pad>", 0, control)
	add("</s>", 0, control)
	add("<unk>", 0, unknown)
	for b := range 256 {
		add(fmt.Sprintf("<0x%02X>", b), 0, single)
	}
	for _, first := range "▁abcdefghijklmnopqrstuvwxyz" {
		add(string(first), -4, normal)
		for second := 'a'; second <= 'z'; second++ {
			add(string(first)+string(second), -5, normal)
		}
	}
	return model
}
