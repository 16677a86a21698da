CXX = g++
CXXFLAGS = -std=c++17 -O1 -Wall -fPIC -pthread
LINK = $(CXX) $(CXXFLAGS) -o $@ $< -L. -Wl,-rpath,'$$ORIGIN'

all: catcher relay.so

catcher: catcher.cc failure.h libthrower.so
	$(LINK) -lthrower

relay.so: relay.cc failure.h libthrower.so
	$(LINK) -shared -lthrower

libthrower.so: thrower.cc failure.h
	$(LINK) -shared
