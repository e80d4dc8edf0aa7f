// Command testprovider is a protocol 6 provider that does on request what real providers do rarely or never.
// It also runs under OpenTofu. Package world reads and changes the directory that it works in.
//
// # Configuration
//
//	dir     where objects and the ledger are kept; by default .testprovider in the working directory
//	label   copied into each test_thing and each ledger entry, to tell instances apart;
//	        the schema calls it required while TESTPROVIDER_LABEL_REQUIRED is set
//	token   sensitive; the ledger's configure entry holds it
//	faults  for the operation configure, whose name is "provider"
//
// # test_thing
//
// An object stored as DIR/objects/ID.json: edit its value or remove it to make drift. Import it by id.
// Every call checks that its private bytes came back.
//
//	name      required; names it in the ledger, in faults and in gates; a change replaces it
//	key       a change replaces it
//	value     updated in place
//	parent    the name of another thing, whose deletion takes this one with it; updated in place
//	size      optional and computed: 1 at first, then whatever it was
//	secret    sensitive
//	password  write-only; the stored object holds the last one that a create or update was given
//	delay_ms  how long a create, update or delete takes
//	faults    see below
//	id        computed once: the name, a dash and random digits
//	serial    computed: unknown in every plan that changes something; counts creates and updates
//	upper     computed and known in the plan: value in upper case
//	token     computed once, and sensitive
//	label     computed once: the provider's label
//
// # Other types
//
//	test_nested     blocks block_{single,group,list,set,map} and attributes attr_{single,list,set,map}, whose objects
//	                have key, secret (sensitive), password (write-only; not in sets), weight (optional and computed)
//	                and uid (computed once); also anything (dynamic) and id
//	test_versioned  name, id and what TESTPROVIDER_SCHEMA selects. Unset: version 0, with size (a string) and obsolete.
//	                "trimmed": the same without obsolete. "1": version 1, with bytes (a number) in place of size,
//	                and an identity whose id is renamed uid. An import by identity finds one named "found"
//	test_lookup     data source: name and faults; ids and value of the stored things of that name. Operation: data
//	test_lease      ephemeral: name, renew_ms and faults; a sensitive token. Operations: open, renew, close
//	join            function: a separator and any number of strings; fails when the separator is "fail"
//
// # Faults
//
// A fault is a word in the faults attribute or in the file DIR/faults/NAME, which can change between calls while the
// configuration does not. The operations of a thing are plan, plan_destroy, create, update, delete, read and import,
// and validate, which heeds only the attribute.
//
//	OP:error          fails, having done nothing
//	OP:echo           the same, quoting value, secret, password and the provider's token
//	OP:warn           warns
//	OP:crash          panics before acting
//	OP:wait           writes the ledger entry "wait", then waits until DIR/gates/NAME exists or the provider is stopped
//	OP:partial        create, update: acts, then fails with the new state; delete: fails with the old state
//	OP:crash_after    create, update, delete: acts, then panics
//	id:echo           the id holds value and secret
//	plan:restless     plans an update even when nothing changed, and so never converges
//	plan:noisy        says that key requires replacement even when it is unchanged
//	plan:replace      a change to value requires replacement
//	plan:differs      plans a value that is not the configured one
//	plan:unstable     plans another upper each time
//	plan:fills        plans delay_ms as 0 when it is unset, as the legacy SDK supplies a default
//	plan:null         plans no object
//	apply:differs     returns a value that is not the planned one
//	apply:unknown     leaves serial unknown
//	apply:null        acts, and returns no object and no error
//	apply:leak        returns the write-only password
//	legacy            claims the legacy type system
//
// # The ledger
//
// DIR/ledger.jsonl gets one line, a world.Entry, for each operation that passes its faults. That of a create, update
// or delete is written just before the object is, so a killed provider may leave an entry without its effect,
// and never an effect without its entry.
package main
