$(eval $(call helper,api,action/source/reader,$$(LIBCLANG)))
