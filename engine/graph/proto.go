package graph

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// This file writes the handful of ONNX messages that a graph needs. The numbers are those of onnx.proto.

const (
	irVersion      = 8
	baseOpset      = 17
	attentionOpset = 23
	microsoft      = "com.microsoft"
	own            = "modbias" // the operators of engine/internal/operators
)

const (
	modelIRVersion, modelGraph, modelOpset                         = 1, 7, 8
	opsetDomain, opsetVersion                                      = 1, 2
	graphNode, graphName, graphInitializer                         = 1, 2, 5
	graphInput, graphOutput                                        = 11, 12
	nodeInput, nodeOutput, nodeName, nodeKind                      = 1, 2, 3, 4
	nodeAttribute, nodeDomain                                      = 5, 7
	attributeName, attributeFloat, attributeInt, attributeInts     = 1, 2, 3, 8
	attributeKind, kindFloat, kindInt, kindInts                    = 20, 1, 2, 7
	tensorDims, tensorType, tensorName, tensorRawData              = 1, 2, 8, 9
	tensorExternalData, tensorLocation, locationExternal           = 13, 14, 1
	entryKey, entryValue                                           = 1, 2
	infoName, infoType, typeTensor, tensorElement, tensorTypeShape = 1, 2, 1, 1, 2
	shapeDim, dimValue                                             = 1, 1
)

// message is an encoded protobuf message, to which fields are appended.
type message []byte

func (m message) child(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}

func (m message) text(field protowire.Number, s string) message { return m.child(field, []byte(s)) }

func (m message) number(field protowire.Number, values ...int) message {
	for _, v := range values {
		m = protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
	}
	return m
}

func model(body message, opset int) message {
	return message{}.number(modelIRVersion, irVersion).
		child(modelOpset, message{}.text(opsetDomain, "").number(opsetVersion, opset)).
		child(modelOpset, message{}.text(opsetDomain, microsoft).number(opsetVersion, 1)).
		child(modelOpset, message{}.text(opsetDomain, own).number(opsetVersion, 1)).
		child(modelGraph, body.text(graphName, "modbias"))
}

func node(domain, kind string, inputs []Value, outputs []string, attributes []message) message {
	m := message{}.text(nodeName, outputs[0]).text(nodeKind, kind).text(nodeDomain, domain)
	for _, in := range inputs {
		m = m.text(nodeInput, in.name)
	}
	for _, out := range outputs {
		m = m.text(nodeOutput, out)
	}
	for _, a := range attributes {
		m = m.child(nodeAttribute, a)
	}
	return m
}

func attribute(name string, kind int) message {
	return message{}.text(attributeName, name).number(attributeKind, kind)
}

func intAttribute(name string, v int) message {
	return attribute(name, kindInt).number(attributeInt, v)
}

func intsAttribute(name string, v []int) message {
	return attribute(name, kindInts).number(attributeInts, v...)
}

func floatAttribute(name string, v float32) message {
	m := protowire.AppendTag(attribute(name, kindFloat), attributeFloat, protowire.Fixed32Type)
	return protowire.AppendFixed32(m, math.Float32bits(v))
}

func tensor(v Value, shape []int) message {
	return message{}.text(tensorName, v.name).number(tensorType, int(v.typ)).number(tensorDims, shape...)
}

func entry(key, value string) message { return message{}.text(entryKey, key).text(entryValue, value) }

// valueInfo describes an input or output. A nil shape leaves even the rank open.
func valueInfo(name string, t Type, shape []int) message {
	typ := message{}.number(tensorElement, int(t))
	if shape != nil {
		var dims message
		for _, size := range shape {
			var dim message
			if size != Any {
				dim = dim.number(dimValue, size)
			}
			dims = dims.child(shapeDim, dim)
		}
		typ = typ.child(tensorTypeShape, dims)
	}
	return message{}.text(infoName, name).child(infoType, message{}.child(typeTensor, typ))
}
