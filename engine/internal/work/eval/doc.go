// Package eval gives one plan or apply the values of its nodes and their providers.
//
// Its owner walks the resources and data sources in dependency order and sets their values.
// Everything else (providers, ephemerals, functions, the environment) is resolved here on
// first demand, so that what nobody needs is never started or opened.
package eval
