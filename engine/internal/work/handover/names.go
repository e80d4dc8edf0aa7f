package handover

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
)

// Names gives each record the address that it has in OpenTofu's formats. No two get the same.
//
//	random_pet.web["a"]   in an OpenTofu root   random_pet.web["a"]
//	random_pet.web.a      in CUE                random_pet.web["a"]
//	svc.api.host          in CUE                random_pet.svc_api_host
//	pool[0]               in CUE                random_pet.pool[0]
type Names struct {
	Dialect lang.Dialect
	// owners maps each name of a resource that was given out to the address that it was made from.
	owners map[addr.Addr]addr.Addr
}

// Of returns the address of a resource or data source. Ask in one order to get the same answers.
func (n *Names) Of(a addr.Addr, mode report.Mode, typeName string) tfstate.Address {
	address, ok := tfstate.SplitAddress(n.respell(a))
	if ok && address.Type == typeName && address.Mode == mode {
		if n.Dialect == lang.OpenTofu || n.take(address.Resource(), address.Resource()) {
			return address
		}
	}
	address = tfstate.Address{Mode: mode, Type: typeName}
	steps := a.Steps()
	if last := steps[len(steps)-1]; last.IsIndex {
		address.Key = &last
		steps = steps[:len(steps)-1]
	}
	name := Identifier(steps)
	address.Name = name
	for i := 2; !n.take(address.Resource(), addr.Addr("").Append(steps...)); i++ {
		address.Name = name + "_" + strconv.Itoa(i)
	}
	return address
}

// respell undoes what an import into CUE does to the address of a resource of the root.
func (n *Names) respell(a addr.Addr) addr.Addr {
	if n.Dialect == lang.OpenTofu {
		return a
	}
	steps := a.Steps()
	if len(steps) == 3 && !steps[2].IsIndex && steps[0].Label != "data" {
		steps[2].IsKey = true
	}
	return addr.Tofu(steps)
}

// Output returns the name of an output.
func (n *Names) Output(a addr.Addr) string {
	if n.Dialect == lang.OpenTofu {
		return n.Dialect.OutputName(a)
	}
	stem := Identifier(a.Steps())
	name := stem
	for i := 2; !n.take(addr.Addr(name), a); i++ {
		name = stem + "_" + strconv.Itoa(i)
	}
	return name
}

func (n *Names) take(name, owner addr.Addr) bool {
	if n.owners == nil {
		n.owners = map[addr.Addr]addr.Addr{}
	}
	if n.owners[name] == "" {
		n.owners[name] = owner
	}
	return n.owners[name] == owner
}

var (
	notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	startsAsName    = regexp.MustCompile(`^[A-Za-z_]`)
)

// Identifier joins the steps of an address into one name of HCL.
func Identifier(steps []addr.Step) string {
	words := make([]string, len(steps))
	for i, step := range steps {
		words[i] = notInIdentifier.ReplaceAllString(step.Label, "_")
		if step.IsIndex {
			words[i] = strconv.Itoa(step.Index)
		}
	}
	name := strings.Join(words, "_")
	if !startsAsName.MatchString(name) {
		return "_" + name
	}
	return name
}
