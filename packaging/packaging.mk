# Installing.

.PHONY: install uninstall

install: $(PROGRAMS)
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/bin" $(PROGRAMS)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/rackcast" README.md LICENSE
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/rackcast/docs" docs/*
	cp -r examples scenarios "$(DESTDIR)$(PREFIX)/share/doc/rackcast"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/rackcast" "$(DESTDIR)$(PREFIX)/bin/rackcast-simgrid"
	rm -rf "$(DESTDIR)$(PREFIX)/share/doc/rackcast"
