# Runs each fuzz target in turn. `make test` already runs their seeds and past findings.
FUZZ_TIME ?= 3m
# A regular expression that picks targets by name.
FUZZ ?= .

.PHONY: fuzz
fuzz:
	@grep -rE --include='*_test.go' '^func Fuzz' internal | sed -E 's|^(.*)/[^/]*:func (Fuzz[A-Za-z0-9]*).*|./\1 \2|' | \
		grep -E '$(FUZZ)' | while read -r package target; do \
			echo "== $$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime '$(FUZZ_TIME)' -fuzzminimizetime 2s $(FUZZ_FLAGS) "$$package" || exit; \
		done
