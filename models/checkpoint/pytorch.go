package checkpoint

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// A PyTorch file is a pickle, which may name any Python function to call. None is called here: the few names that
// a dictionary of tensors needs stand for Go code below, and any other name ends the reading.

var errNotPyTorch = errors.New("is cut short or is not a PyTorch file of tensors; download the model again")

type foreignName string

func (n foreignName) Error() string {
	return fmt.Sprintf("holds more than tensors (it names %.80q), and nothing in it was run; use the model's safetensors file", string(n))
}

type elementType struct {
	kind string
	size int
}

var storageTypes = map[string]elementType{
	"FloatStorage": {"F32", 4}, "HalfStorage": {"F16", 2}, "BFloat16Storage": {"BF16", 2}, "DoubleStorage": {"F64", 8},
	"LongStorage": {"I64", 8}, "IntStorage": {"I32", 4}, "ShortStorage": {"I16", 2},
	"CharStorage": {"I8", 1}, "ByteStorage": {"U8", 1}, "BoolStorage": {"BOOL", 1},
}

type storage struct {
	elementType
	data []byte
}

// view is a tensor as PyTorch saves it: part of a storage, in any order.
type view struct {
	*storage
	offset         int
	shape, strides []int
}

type function func(args ...any) (any, error)

func (f function) Call(args ...any) (any, error) { return f(args...) }

// as asserts a value's type. It panics on a pickle of an unexpected form, as do the indices that its callers use, and
// readPyTorch turns the panic into an error.
func as[T any](v any) T { return v.(T) } //nolint:errcheck // see above

func integers(tuple any) (values []int) {
	for _, v := range *as[*types.Tuple](tuple) {
		values = append(values, as[int](v))
	}
	return values
}

func findName(module, name string) (any, error) {
	if t, ok := storageTypes[name]; ok && module == "torch" {
		return t, nil
	}
	switch module + "." + name {
	case "torch._utils._rebuild_tensor_v2":
		return function(func(args ...any) (any, error) {
			return &view{as[*storage](args[0]), as[int](args[1]), integers(args[2]), integers(args[3])}, nil
		}), nil
	case "torch._utils._rebuild_parameter":
		return function(func(args ...any) (any, error) { return args[0], nil }), nil
	}
	return nil, foreignName(module + "." + name)
}

// storages holds those that the pickles have named, by key.
type storages map[string]*storage

func (all storages) unpickle(r *bytes.Reader) (any, error) {
	u := pickle.NewUnpickler(&lengthGuard{Reader: r})
	u.FindClass = findName
	u.PersistentLoad = func(id any) (any, error) {
		fields := *as[*types.Tuple](id)
		key := as[string](fields[2])
		if all[key] == nil {
			all[key] = &storage{elementType: as[elementType](fields[1])}
		}
		return all[key], nil
	}
	return u.Load()
}

func readPyTorch(content []byte, into catalogue) (err error) {
	defer func() {
		panicked := recover() != nil
		_, foreign := errors.AsType[foreignName](err)
		if panicked || err != nil && !foreign {
			err = fault.Errorf(err, "%w", errNotPyTorch)
		}
	}()
	read := storages.readStream
	if bytes.HasPrefix(content, []byte("PK")) {
		read = storages.readZip
	}
	root, err := read(storages{}, content)
	if err != nil {
		return err
	}
	var entries []types.DictEntry
	if ordered, ok := root.(*types.OrderedDict); ok {
		for key, entry := range ordered.Map {
			entries = append(entries, types.DictEntry{Key: key, Value: entry.Value})
		}
	} else {
		entries = *as[*types.Dict](root)
	}
	for _, entry := range entries {
		if v, ok := entry.Value.(*view); ok {
			if !v.inBounds() {
				return errNotPyTorch
			}
			into[as[string](entry.Key)] = tensor{v.kind, v.shape, v.rowMajor}
		}
	}
	return nil
}

// readZip reads the format of PyTorch 1.6 and later, in which storages are not compressed.
func (all storages) readZip(content []byte) (root any, err error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	folder := path.Dir(archive.File[0].Name)
	stored := map[string][]byte{}
	for _, f := range archive.File {
		start, err := f.DataOffset()
		if err != nil {
			return nil, err
		}
		if f.Method == zip.Store {
			stored[f.Name] = content[start:len(content):len(content)][:f.UncompressedSize64]
		}
	}
	if order, given := stored[folder+"/byteorder"]; given && string(order) != "little" {
		return nil, errNotPyTorch
	}
	root, err = all.unpickle(bytes.NewReader(stored[folder+"/data.pkl"]))
	for key, s := range all {
		s.data = stored[folder+"/data/"+key]
	}
	return root, err
}

// readStream reads the earlier format: five pickles, then each storage after its length.
func (all storages) readStream(content []byte) (root any, err error) {
	const tensors, keys = 3, 4 // after a magic number, a version, and facts about the system
	r := bytes.NewReader(content)
	var pickles [5]any
	for i := range pickles {
		if pickles[i], err = all.unpickle(r); err != nil {
			return nil, err
		}
	}
	rest := content[len(content)-r.Len() : len(content) : len(content)]
	for _, key := range *as[*types.List](pickles[keys]) {
		s := all[as[string](key)]
		end := 8 + s.size*int(binary.LittleEndian.Uint64(rest))
		s.data = rest[8:end]
		rest = rest[end:]
	}
	return pickles[tensors], nil
}

func (v *view) inBounds() bool {
	// In floating point, sizes that would overflow only grow.
	last := float64(v.offset)
	count := 1.0
	length := float64(len(v.data) / v.size)
	for axis, size := range v.shape {
		if size < 0 || v.strides[axis] < 0 {
			return false
		}
		last += float64(size-1) * float64(v.strides[axis])
		count *= float64(size)
	}
	return count == 0 || v.offset >= 0 && last < length && count <= length
}

// rowMajor copies the elements into order. Converted checkpoints hold their projections as transposed views.
func (v *view) rowMajor() (out []byte) {
	var walk func(axis, at int)
	walk = func(axis, at int) {
		switch {
		case axis == len(v.shape):
			out = append(out, v.data[at*v.size:][:v.size]...)
		case axis == len(v.shape)-1 && v.strides[axis] == 1 && v.shape[axis] > 0:
			out = append(out, v.data[at*v.size:][:v.shape[axis]*v.size]...)
		default:
			for i := range v.shape[axis] {
				walk(axis+1, at+i*v.strides[axis])
			}
		}
	}
	walk(0, v.offset)
	return out
}
