package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/modality-bias-eval/modbias/internal/safe"
)

// arrowValue makes an array of one value, for which arrowText gives the text again.
func arrowValue(kind arrow.DataType, text string) (arrow.Array, error) {
	if categories, ok := kind.(*arrow.DictionaryType); ok { // the library cannot build every kind of these
		value, err := arrowValue(categories.ValueType, text)
		if err != nil {
			return nil, err
		}
		first, err := arrowValue(categories.IndexType, "0")
		return array.NewDictionaryArray(kind, first, value), err
	}
	encoded, _ := json.Marshal([]any{shapedAs(kind, text)})
	values, _, err := array.FromJSON(bounded, kind, bytes.NewReader(encoded))
	if err != nil {
		return nil, fmt.Errorf("its type %s cannot hold %s; make it a column of text, and run analyze again", kind, safe.Short(text))
	}
	return values, nil
}

func shapedAs(kind arrow.DataType, text string) any {
	switch kind := kind.(type) {
	case *arrow.StructType:
		return map[string]string{"path": text}
	case arrow.ListLikeType:
		return []any{shapedAs(kind.Elem(), text)}
	case arrow.BinaryDataType:
		if !kind.IsUtf8() {
			return []byte(text)
		}
	}
	return text
}

// concatenate joins arrays of one value each.
func concatenate(parts []arrow.Array) (arrow.Array, error) {
	if kind, ok := parts[0].DataType().(*arrow.DictionaryType); ok {
		return concatenateCategories(kind, parts)
	}
	joined, err := array.Concatenate(parts, bounded)
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(withOwnViews(joined.Data())), nil
}

// withOwnViews copies the strings that Polars stores as views. A slice of those carries the text of its whole batch.
func withOwnViews(data arrow.ArrayData) arrow.ArrayData {
	if _, isView := data.DataType().(arrow.BinaryViewDataType); isView {
		views := array.MakeFromData(array.NewData(arrow.BinaryTypes.BinaryView, data.Len(), data.Buffers(), nil, data.NullN(), data.Offset()))
		own := array.NewBinaryViewBuilder(bounded)
		for i := range views.Len() {
			if views.IsNull(i) {
				own.AppendNull()
			} else {
				own.Append(views.(*array.BinaryView).Value(i))
			}
		}
		copied := own.NewArray().Data()
		return array.NewData(data.DataType(), copied.Len(), copied.Buffers(), nil, copied.NullN(), 0)
	}
	if len(data.Children()) == 0 {
		return data
	}
	children := slices.Clone(data.Children())
	for i, child := range children {
		children[i] = withOwnViews(child)
	}
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

// concatenateCategories keeps the categories in their order, and adds those of later parts at the end.
func concatenateCategories(kind *arrow.DictionaryType, parts []arrow.Array) (arrow.Array, error) {
	var categories []arrow.Array
	numbers, seen := map[string]int{}, map[arrow.ArrayData]bool{}
	indices := array.NewBuilder(bounded, kind.IndexType)
	for _, part := range parts {
		part := part.(*array.Dictionary)
		own := part.Dictionary()
		for k := 0; k < own.Len() && !seen[own.Data()]; k++ {
			if _, known := numbers[own.ValueStr(k)]; !known {
				numbers[own.ValueStr(k)] = len(categories)
				categories = append(categories, array.NewSlice(own, int64(k), int64(k)+1))
			}
		}
		seen[own.Data()] = true
		if part.IsNull(0) {
			indices.AppendNull()
		} else if indices.AppendValueFromString(strconv.Itoa(numbers[own.ValueStr(part.GetValueIndex(0))])) != nil {
			return nil, fmt.Errorf("it has more categories than its %s can number; %s", kind.IndexType, filterApart)
		}
	}
	if categories == nil {
		return array.MakeArrayOfNull(bounded, kind, len(parts)), nil
	}
	dictionary, err := concatenate(categories)
	if err != nil {
		return nil, err
	}
	return array.NewDictionaryArray(kind, indices.NewArray(), dictionary), nil
}
