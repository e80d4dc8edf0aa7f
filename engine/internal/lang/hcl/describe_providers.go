package hcl

import (
	"cmp"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
)

// addProviders lists the configurations of providers that a module has itself.
func (d *describer) addProviders(m *calledModule) {
	for _, declaration := range m.module.Named {
		block, isProvider := declaration.(*config.Provider)
		if !isProvider || (block.IsEmpty && m.parent != nil) {
			continue
		}
		entry := d.addProvider(m, config.ProviderRef{Name: block.Name, Alias: block.Alias})
		if types := d.schemaOf(m.module.ProviderSource(block.Name)); types != nil {
			entry["expressions"] = d.body(block.Body, types.Config)
		}
		withoutEmpty(entry)
	}
	for name := range m.module.Required {
		d.providerKey(m, config.ProviderRef{Name: name})
	}
}

func (d *describer) addProvider(m *calledModule, ref config.ProviderRef) object {
	source := m.module.ProviderSource(ref.Name)
	fullName := source
	if strings.Count(source, "/") == 1 {
		fullName = cmp.Or(d.sources[source], "registry.opentofu.org/"+source)
	}
	entry := object{"name": ref.Name, "full_name": fullName, "alias": ref.Alias, "module_address": string(m.address)}
	if required := m.module.Required[ref.Name]; required != nil {
		entry["version_constraint"] = required.Versions
	}
	d.providers[ownKey(m, ref)] = entry
	return withoutEmpty(entry)
}

// ownKey is how "provider_config" names a configuration: aws.west in the root, and module.m:aws.west in a module.
func ownKey(m *calledModule, ref config.ProviderRef) string {
	if m.parent == nil {
		return ref.String()
	}
	return string(m.address) + ":" + ref.String()
}

// providerKey returns the key of the configuration that a module means by a reference, and lists it if need be.
func (d *describer) providerKey(m *calledModule, ref config.ProviderRef) string {
	if key, listed := d.listedKey(m, ref); listed {
		return key
	}
	d.addProvider(m, ref)
	return ownKey(m, ref)
}

// listedKey follows a reference up through the calls that pass the configuration on, or let it be inherited.
func (d *describer) listedKey(m *calledModule, ref config.ProviderRef) (key string, listed bool) {
	if key := ownKey(m, ref); d.providers[key] != nil {
		return key, true
	}
	if m.parent == nil {
		return "", false
	}
	if passed, ok := m.call.Providers[ref.String()]; ok {
		return d.providerKey(m.parent, passed), true
	}
	if ref.Alias != "" || m.parent.module.ProviderSource(ref.Name) != m.module.ProviderSource(ref.Name) {
		return "", false
	}
	return d.listedKey(m.parent, ref)
}
