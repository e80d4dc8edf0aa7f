// Package bearing tells whether something outside the source can bear on an edit: a tag, an embedded file, or a
// guard that reads other nodes. A plan shows what an edit does with those as they are today. If one can bear on it,
// the same edit may do something else tomorrow, and a human has to read it.
//
//	env: *"dev" | "prod" @tag(env)
//	_size: {dev: 1, prod: 9}
//	web: {name: "web-\(env)", size: _size[env], port: 80}
//
// An edit to _size.prod changes nothing in dev, and env bears on it. Nothing bears on an edit to port.
//
// The source is divided into leaves: the values that structs and & lead to, each with its path and with the guards
// around it. Two things then spread from leaf to leaf along the names that they mention: the edit, and the outside
// inputs. They must not meet. It is all syntax, so a name may be taken for more leaves than it means, never for fewer.
package bearing
