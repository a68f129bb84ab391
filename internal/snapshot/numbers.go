package snapshot

import (
	"encoding/binary"
	"math/big"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// BigIntSerializer and BigDecSerializer:
//
//	BigInteger = i32 0 (null) | i32 1, 2, 3 (zero, one, ten) | i32 n + 4, n bytes of two's complement
//	BigDecimal = BigInteger, then i32 scale unless null
var bigConstants = [...]int64{1: 0, 2: 1, 3: 10}

// readBig steps over a number without allocating.
func readBig(d *javaio.Decoder, scaled bool) (code int32, digits []byte, scale int32) {
	if code = d.I32(); code < 0 || int(code) >= len(bigConstants) {
		digits = d.Bytes(int(code) - len(bigConstants))
	}
	if scaled && code != 0 {
		scale = d.I32()
	}
	return code, digits, scale
}

func decodeBig(d *javaio.Decoder, scaled bool) (value rowdata.DecimalValue, ok bool) {
	code, digits, scale := readBig(d, scaled)
	if code == 0 || d.Err() != nil {
		return value, false
	}
	value = rowdata.DecimalValue{Unscaled: rowdata.FromTwosComplement(digits), Scale: int(scale)}
	if int(code) < len(bigConstants) {
		value.Unscaled = big.NewInt(bigConstants[code])
	}
	return value, true
}

func hashBigInteger(n *big.Int) (hash int32) {
	for words := n.FillBytes(make([]byte, (n.BitLen()+31)/32*4)); len(words) > 0; words = words[4:] {
		hash = 31*hash + int32(binary.BigEndian.Uint32(words))
	}
	return hash * int32(n.Sign())
}

func bigLeaf(kind Kind, class string, scaled bool) *codec {
	c := leaf(kind, innerSnapshot(basePackage, class), func(c *Cursor) { readBig(&c.Decoder, scaled) })
	c.decode = func(_ *Node, d *javaio.Decoder) any {
		if value, ok := decodeBig(d, scaled); ok {
			return value
		}
		return nil
	}
	c.encode = encoder(func(out []byte, n *Node, v rowdata.DecimalValue) ([]byte, error) {
		if !scaled && v.Scale != 0 {
			return nil, mismatch(n, v)
		}
		digits := rowdata.TwosComplement(v.Unscaled)
		if out = append(javaio.AppendI32(out, len(digits)+len(bigConstants)), digits...); scaled {
			out = javaio.AppendI32(out, v.Scale)
		}
		return out, nil
	})
	c.hash = func(_ *Node, d *javaio.Decoder) int32 {
		value, ok := decodeBig(d, scaled)
		switch {
		case !ok:
			return 0
		case scaled:
			return 31*hashBigInteger(value.Unscaled) + int32(value.Scale)
		}
		return hashBigInteger(value.Unscaled)
	}
	return c
}

func numberCodecs() []*codec {
	return []*codec{bigLeaf("BigInteger", "BigInt", false), bigLeaf("BigDecimal", "BigDec", true)}
}
