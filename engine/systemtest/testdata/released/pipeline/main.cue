package pipeline

import (
	"pravo.dev/pravo"
	"pravo.dev/providers/hashicorp/random"
)

$random: random.#Provider & {$version: "~> 3.6"}

#Account: {
	_length: int
	password: $random.#Resource.random_password & {length: _length, special: false}
	name: $random.#Resource.random_pet & {keepers: secret: password.result}
}

accounts: _
for team, length in {red: 12, blue: 16} {
	accounts: (team): #Account & {_length: length}
}

red_name: pravo.#Output & {value: accounts.red.name.id}
red_password: pravo.#Output & {value: accounts.red.password.result}
