$(eval $(call helper,syntax,action/source/syntax,$$(LIBCLANG)))
