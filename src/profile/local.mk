COLLECTOR_FILES += \
	src/profile/keepers.c src/profile/keepers.h \
	src/profile/listing.c src/profile/listing.h \
	src/profile/reachable.c src/profile/reachable.h \
	src/profile/sampler.c src/profile/sampler.h \
	src/profile/samples.c src/profile/samples.h
