// Package functions holds the built-in functions of OpenTofu's language.
//
// Most come from libraries. The rest are written here, because no library has them or because
// the library's function of that name answers otherwise. A test compares every one with tofu.
package functions

import (
	"maps"
	"strings"
	"time"

	"github.com/hashicorp/go-cty-funcs/collection"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/uuid"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// corePrefix may stand before the name of any built-in function: core::max is max.
const corePrefix = "core::"

// Env is all that the functions know beside their arguments.
type Env struct {
	Files Files
	// Dir is the root's absolute directory, and Home the user's.
	Dir, Home string
	// PlanTime is the result of plantimestamp. The zero time makes it unknown.
	PlanTime time.Time
	// Applying makes the impure functions answer. While planning their results are unknown.
	Applying bool
	// InTemplates, if set, returns further functions that a template may call.
	InTemplates func() map[string]function.Function
}

// Table returns every built-in function, by its name and by its name after "core::".
func Table(env Env) map[string]function.Function {
	table := maps.Clone(pure)
	maps.Copy(table, env.fileFunctions())
	maps.Copy(table, env.pathFunctions())
	table["plantimestamp"] = planTimestamp(env.PlanTime)
	for name, f := range impure {
		if !env.Applying {
			f = neverNull(function.Unpredictable(f))
		}
		table[name] = f
	}
	for name, f := range maps.Clone(table) {
		table[corePrefix+name] = f
	}
	templates{env: env, others: table}.addTo(table)
	return table
}

// IsImpure reports whether a function answers differently each time, so that its result is unknown until apply.
func IsImpure(name string) bool {
	_, ok := impure[strings.TrimPrefix(name, corePrefix)]
	return ok
}

// ReadsFiles reports whether a function may read a file. Any template may, since it can call file.
func ReadsFiles(name string) bool {
	name = strings.TrimPrefix(name, corePrefix)
	return strings.HasPrefix(name, "file") || strings.HasPrefix(name, "template")
}

var impure = map[string]function.Function{
	"bcrypt":    crypto.BcryptFunc,
	"timestamp": timestamp,
	"uuid":      uuid.V4Func,
}

var pure = map[string]function.Function{
	"abs":              stdlib.AbsoluteFunc,
	"alltrue":          allTrue,
	"anytrue":          anyTrue,
	"base64decode":     ofString(base64Decode),
	"base64encode":     ofBytes(toBase64),
	"base64gunzip":     ofString(base64Gunzip),
	"base64gzip":       ofString(base64Gzip),
	"base64sha256":     ofBytes(base64SHA256),
	"base64sha512":     ofBytes(base64SHA512),
	"can":              tryfunc.CanFunc,
	"ceil":             stdlib.CeilFunc,
	"chomp":            stdlib.ChompFunc,
	"chunklist":        stdlib.ChunklistFunc,
	"cidrcontains":     cidrContains,
	"cidrhost":         cidrHost,
	"cidrnetmask":      ofString(cidrNetmask),
	"cidrsubnet":       cidrSubnet,
	"cidrsubnets":      discreet(cidrSubnets),
	"coalesce":         neverNull(collection.CoalesceFunc),
	"coalescelist":     stdlib.CoalesceListFunc,
	"compact":          stdlib.CompactFunc,
	"concat":           stdlib.ConcatFunc,
	"contains":         contains,
	"csvdecode":        discreet(stdlib.CSVDecodeFunc),
	"distinct":         stdlib.DistinctFunc,
	"element":          stdlib.ElementFunc,
	"endswith":         stringTest(strings.HasSuffix),
	"ephemeralasnull":  ephemeralAsNull,
	"flatten":          stdlib.FlattenFunc,
	"floor":            stdlib.FloorFunc,
	"format":           discreet(stdlib.FormatFunc),
	"formatdate":       discreet(stdlib.FormatDateFunc),
	"formatlist":       discreet(stdlib.FormatListFunc),
	"indent":           stdlib.IndentFunc,
	"index":            index,
	"issensitive":      isSensitive,
	"join":             stdlib.JoinFunc,
	"jsondecode":       discreet(stdlib.JSONDecodeFunc),
	"jsonencode":       stdlib.JSONEncodeFunc,
	"keys":             stdlib.KeysFunc,
	"length":           length,
	"log":              stdlib.LogFunc,
	"lookup":           lookup,
	"lower":            stdlib.LowerFunc,
	"matchkeys":        matchKeys,
	"max":              stdlib.MaxFunc,
	"md5":              ofBytes(hexMD5),
	"merge":            stdlib.MergeFunc,
	"min":              stdlib.MinFunc,
	"nonsensitive":     nonSensitive,
	"one":              one,
	"parseint":         discreet(stdlib.ParseIntFunc),
	"pow":              stdlib.PowFunc,
	"range":            stdlib.RangeFunc,
	"regex":            discreet(stdlib.RegexFunc),
	"regexall":         discreet(stdlib.RegexAllFunc),
	"replace":          replace,
	"reverse":          stdlib.ReverseListFunc,
	"rsadecrypt":       ofTwoStrings(rsaDecrypt),
	"sensitive":        sensitive,
	"setintersection":  stdlib.SetIntersectionFunc,
	"setproduct":       stdlib.SetProductFunc,
	"setsubtract":      stdlib.SetSubtractFunc,
	"setunion":         stdlib.SetUnionFunc,
	"sha1":             ofBytes(hexSHA1),
	"sha256":           ofBytes(hexSHA256),
	"sha512":           ofBytes(hexSHA512),
	"signum":           signum,
	"slice":            stdlib.SliceFunc,
	"sort":             stdlib.SortFunc,
	"split":            stdlib.SplitFunc,
	"startswith":       startsWith,
	"strcontains":      stringTest(strings.Contains),
	"strrev":           stdlib.ReverseFunc,
	"substr":           stdlib.SubstrFunc,
	"sum":              sum,
	"textdecodebase64": ofTwoStrings(textDecodeBase64),
	"textencodebase64": ofTwoStrings(textEncodeBase64),
	"timeadd":          discreet(stdlib.TimeAddFunc),
	"timecmp":          timeCompare,
	"title":            stdlib.TitleFunc,
	"tobool":           convertTo(cty.Bool),
	"tolist":           convertTo(cty.List(cty.DynamicPseudoType)),
	"tomap":            convertTo(cty.Map(cty.DynamicPseudoType)),
	"tonumber":         convertTo(cty.Number),
	"toset":            convertTo(cty.Set(cty.DynamicPseudoType)),
	"tostring":         convertTo(cty.String),
	"transpose":        transpose,
	"trim":             stdlib.TrimFunc,
	"trimprefix":       stdlib.TrimPrefixFunc,
	"trimspace":        stdlib.TrimSpaceFunc,
	"trimsuffix":       stdlib.TrimSuffixFunc,
	"try":              tryfunc.TryFunc,
	"upper":            stdlib.UpperFunc,
	"urldecode":        ofString(urlDecode),
	"urlencode":        ofBytes(urlEncode),
	"uuidv5":           discreet(neverNull(uuid.V5Func)),
	"values":           stdlib.ValuesFunc,
	"yamldecode":       discreet(yaml.YAMLDecodeFunc),
	"yamlencode":       yaml.YAMLEncodeFunc,
	"zipmap":           stdlib.ZipmapFunc,
}
