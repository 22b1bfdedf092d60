# Installing, the two tarballs and the Debian package.

VERSION := $(shell sed -n 's/.*RACKCAST_VERSION "\(.*\)"/\1/p' models/world/version.h)
MAINTAINER ?= The rackcast contributors <rackcast@maintainer.invalid>

BIN = $(DESTDIR)$(PREFIX)/bin
SHARE = $(DESTDIR)$(PREFIX)/share
DOC = $(SHARE)/doc/rackcast
MAN = $(SHARE)/man/man1
FOR_BASH = $(SHARE)/bash-completion/completions/rackcast
FOR_FISH = $(SHARE)/fish/vendor_completions.d/rackcast.fish
# Debian's zsh looks in one folder under /usr, and in another under /usr/local.
FOR_ZSH = $(SHARE)/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_rackcast

.PHONY: install uninstall dist binary-dist deb test-installs

all: $(BUILD)/rackcast.1

# The old page is removed, since "sudo make install" may have left it to root.
$(BUILD)/rackcast.1: $(BUILD)/rackcast
	@rm -f $@
	@$(BUILD)/rackcast --man-page >$@

# The manual is replaced whole, so that an upgrade leaves no page of the last release.
install: all
	install -D -m 755 -t "$(BIN)" $(PROGRAMS)
	install -D -m 644 -t "$(MAN)" $(BUILD)/rackcast.1
	$(if $(filter %-simgrid,$(PROGRAMS)),ln -sf rackcast.1 "$(MAN)/rackcast-simgrid.1")
	install -D -m 644 packaging/completion/rackcast.bash "$(FOR_BASH)"
	install -D -m 644 packaging/completion/rackcast.zsh "$(FOR_ZSH)"
	install -D -m 644 packaging/completion/rackcast.fish "$(FOR_FISH)"
	rm -rf "$(DOC)"
	install -D -m 644 -t "$(DOC)" README.md CHANGELOG.md LICENSE packaging/copyright
	find docs examples scenarios -type f -exec install -D -m 644 {} "$(DOC)/{}" \;

uninstall:
	rm -f "$(BIN)/rackcast" "$(BIN)/rackcast-simgrid" "$(MAN)/rackcast.1" "$(MAN)/rackcast-simgrid.1"
	rm -f "$(FOR_BASH)" "$(FOR_ZSH)" "$(FOR_FISH)"
	rm -rf "$(DOC)"

dist:
	@packaging/dist $(VERSION) $(BUILD)

# The SimGrid helper is left out. It loads ns-3, which is under GPL-2 only, and so cannot be shipped with GPL-3 code.
binary-dist: $(BUILD)/rackcast.1
	@rm -rf $(BUILD)/binary
	@$(MAKE) --silent install DESTDIR=$(BUILD)/binary PREFIX= PROGRAMS=$(BUILD)/rackcast
	@packaging/binary-dist $(VERSION) $(BUILD)

# ONLY picks some of the script's steps.
ROOTS ?= $(BUILD)/roots
test-installs: dist
	tests/packaging/fresh_systems.sh $(BUILD)/rackcast-$(VERSION).tar.gz "$(ROOTS)" $(ONLY)

deb: all
	@rm -rf $(BUILD)/deb
	@$(MAKE) --silent install DESTDIR=$(BUILD)/deb/debian/rackcast PREFIX=/usr
	@packaging/deb $(VERSION) $(BUILD) "$(MAINTAINER)"
