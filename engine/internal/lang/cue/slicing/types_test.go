package slicing

import "testing"

func TestOnlyALibraryThatSelectsATypeMayDeclareNodes(t *testing.T) {
	for text, want := range map[string]bool{
		`#p: _, x: #p.#Resource.random_pet`:           true,
		`#p: _, let R = #p.#Data, x: R.local_file`:    true,
		`x: {#p, #Resource: _, y: #Resource.pet}`:     true,
		`x: {#p, #Function: _, y: #Function["name"]}`: true,
		`#Data: {[string]: string}, data: #Data`:      false,
		`x: lib.#Map & {#Data: a: "b"}`:               false,
		`x: "p.#Resource.pet" // p.#Data.file`:        false,
	} {
		if got := selectsFamily(MustParse(text)); got != want {
			t.Errorf("%s: got %t, want %t", text, got, want)
		}
	}
}
