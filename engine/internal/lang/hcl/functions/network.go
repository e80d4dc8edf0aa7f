package functions

import (
	"errors"
	"net"
	"regexp"
	"strings"

	"github.com/apparentlymart/go-cidr/cidr"
	cidrfuncs "github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

var leadingZeros = regexp.MustCompile(`(^|[./])0+([0-9])`)

// withoutLeadingZeros reads 010.001.0.0/016 as 10.1.0.0/16, as OpenTofu does. Go's parser refuses such zeros.
func withoutLeadingZeros(address string) string {
	return leadingZeros.ReplaceAllString(address, "$1$2")
}

// parsePrefix reads the argument at that position.
func parsePrefix(text string, position int) (*net.IPNet, error) {
	_, network, err := net.ParseCIDR(withoutLeadingZeros(text))
	if err != nil {
		return nil, function.NewArgErrorf(position, "this is not an address prefix, such as 10.0.0.0/16")
	}
	return network, nil
}

func cidrNetmask(prefix string) (string, error) {
	network, err := parsePrefix(prefix, 0)
	if err != nil {
		return "", err
	}
	if network.IP.To4() == nil {
		return "", errors.New("only an IPv4 prefix has a netmask")
	}
	return net.IP(network.Mask).String(), nil
}

var cidrHost = define(
	cty.String,
	[]function.Parameter{{Name: "prefix", Type: cty.String}, {Name: "hostnum", Type: cty.Number}},
	func(args []cty.Value) (cty.Value, error) {
		network, err := parsePrefix(args[0].AsString(), 0)
		if err != nil {
			return cty.NilVal, err
		}
		number, err := wholeNumber(args, 1)
		if err != nil {
			return cty.NilVal, err
		}
		host, err := cidr.HostBig(network, number)
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(1, "the prefix has no host of this number")
		}
		return cty.StringVal(host.String()), nil
	},
)

var cidrSubnet = define(
	cty.String,
	[]function.Parameter{
		{Name: "prefix", Type: cty.String}, {Name: "newbits", Type: cty.Number}, {Name: "netnum", Type: cty.Number},
	},
	func(args []cty.Value) (cty.Value, error) {
		network, err := parsePrefix(args[0].AsString(), 0)
		if err != nil {
			return cty.NilVal, err
		}
		var newBits int
		if err := gocty.FromCtyValue(args[1], &newBits); err != nil {
			return cty.NilVal, function.NewArgError(1, err)
		}
		number, err := wholeNumber(args, 2)
		if err != nil {
			return cty.NilVal, err
		}
		subnet, err := cidr.SubnetBig(network, newBits, number)
		if err != nil {
			return cty.NilVal, errors.New(
				"the address must have room for newbits more bits, and netnum must fit in them")
		}
		return cty.StringVal(subnet.String()), nil
	},
)

var cidrSubnets = function.New(&function.Spec{
	Params:       cidrfuncs.SubnetsFunc.Params(),
	VarParam:     cidrfuncs.SubnetsFunc.VarParam(),
	Type:         function.StaticReturnType(cty.List(cty.String)),
	RefineResult: notNull,
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		network, err := parsePrefix(args[0].AsString(), 0)
		if err != nil {
			return cty.NilVal, err
		}
		return cidrfuncs.SubnetsFunc.Call(append([]cty.Value{cty.StringVal(network.String())}, args[1:]...))
	},
})

var cidrContains = define(cty.Bool, stringParams("prefix", "contained"), func(args []cty.Value) (cty.Value, error) {
	network, err := parsePrefix(args[0].AsString(), 0)
	if err != nil {
		return cty.NilVal, err
	}
	first, last, err := addressRange(args[1].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	if (network.IP.To4() == nil) != (first.To4() == nil) {
		return cty.NilVal, errors.New("one argument is IPv4 and the other IPv6")
	}
	return cty.BoolVal(network.Contains(first) && network.Contains(last)), nil
})

// addressRange returns the first and last address of cidrcontains' second argument: a prefix, or one address.
func addressRange(text string) (first, last net.IP, err error) {
	if strings.Contains(text, "/") {
		network, err := parsePrefix(text, 1)
		if err != nil {
			return nil, nil, err
		}
		first, last = cidr.AddressRange(network)
		return first, last, nil
	}
	address := net.ParseIP(withoutLeadingZeros(text))
	if address == nil {
		return nil, nil, function.NewArgErrorf(1, "this is neither an IP address nor a prefix")
	}
	return address, address, nil
}
