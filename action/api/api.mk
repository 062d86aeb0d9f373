$(eval $(call helper,api,action/api/reader,$$(LIBCLANG)))
