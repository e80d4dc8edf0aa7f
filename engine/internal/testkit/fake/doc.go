// Package fake has a language and a provider that live in memory, for table tests that start no process.
//
//	estate := fake.NewEstate(t)
//	estate.Establish(fake.Thing{Addr: "a", Value: "1"})
//	result, err := planner.Plan(t.Context(), estate.Request(
//		fake.Thing{Addr: "a", Value: "2"},
//		fake.Thing{Addr: "b", Value: "=a.id"},
//	))
//
// The state is a real one, in a temporary directory.
package fake
