package builtin

import (
	"encoding/hex"
	"fmt"
	"math/big"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
)

const (
	defaultIDBytes = 8
	mostIDBytes    = 64
)

var idBlock = &schema.Block{
	Description: "A random id that is drawn once and kept. It is shown in plans, so it is no secret. " +
		"Import it by its hexadecimal digits.",
	Attributes: map[string]*schema.Attribute{
		"bytes": {
			Type:        cty.Number,
			Optional:    true,
			Computed:    true,
			Description: "How many random bytes to draw, from 1 to 64; 8 by default. A change draws a new id.",
		},
		"keepers": {
			Type:        cty.Map(cty.String),
			Optional:    true,
			Description: "Any strings. A change to them draws a new id.",
		},
		"hex": {
			Type:        cty.String,
			Computed:    true,
			Description: "The bytes in lower-case hexadecimal, two digits each.",
		},
		"id": {Type: cty.String, Computed: true, Description: "The same as hex."},
	},
}

func idResource() *serve.Resource {
	return &serve.Resource{
		Schema:   &schema.Type{Block: idBlock},
		Validate: validateID, Read: unchanged, Plan: planID, Apply: applyID, Import: importID,
	}
}

func validateID(_ *serve.Call, config cty.Value) error {
	if size := config.GetAttr("bytes"); isSet(size) {
		if n, accuracy := size.AsBigFloat().Int64(); accuracy != big.Exact || n < 1 || n > mostIDBytes {
			return cty.GetAttrPath("bytes").NewErrorf("must be a whole number from 1 to %d", mostIDBytes)
		}
	}
	return nil
}

func planID(c *serve.Call, change serve.Change) (serve.Object, error) {
	next := change.Next.Value
	if next.IsNull() {
		return change.Next, nil
	}
	if change.Config.GetAttr("bytes").IsNull() && change.Prior.IsNull() {
		next = serve.With(next, map[string]cty.Value{"bytes": cty.NumberIntVal(defaultIDBytes)})
	}
	for _, name := range []string{"bytes", "keepers"} {
		if !change.Prior.IsNull() && !next.GetAttr(name).RawEquals(change.Prior.GetAttr(name)) {
			c.RequiresReplace = append(c.RequiresReplace, name)
		}
	}
	if change.Prior.IsNull() || c.RequiresReplace != nil {
		next = withID(next, cty.UnknownVal(cty.String))
	}
	return serve.Object{Value: next}, nil
}

func applyID(_ *serve.Call, change serve.Change) (serve.Object, error) {
	next := change.Next.Value
	if next.IsNull() || next.GetAttr("id").IsKnown() {
		return change.Next, nil
	}
	size, _ := next.GetAttr("bytes").AsBigFloat().Int64()
	return serve.Object{Value: withID(next, randomHex(size))}, nil
}

func importID(_ *serve.Call, id string) (serve.Object, error) {
	data, err := hex.DecodeString(id)
	if err != nil || len(data) < 1 || len(data) > mostIDBytes {
		return serve.Object{}, fmt.Errorf(
			"the id to import must be 1 to %d bytes in hexadecimal, such as 9f86d081", mostIDBytes,
		)
	}
	sized := serve.With(idBlock.EmptyValue(), map[string]cty.Value{"bytes": cty.NumberIntVal(int64(len(data)))})
	return serve.Object{Value: withID(sized, cty.StringVal(hex.EncodeToString(data)))}, nil
}

func withID(object, id cty.Value) cty.Value {
	return serve.With(object, map[string]cty.Value{"id": id, "hex": id})
}
