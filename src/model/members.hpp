#pragma once

#include <cstddef>
#include <type_traits>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"  // in counting an aggregate's members

namespace bankshot {

struct AnyMember {
  template <typename T>
  operator T() const;
};

template <typename Aggregate, typename... Members>
consteval std::size_t count_members() {
  if constexpr (requires { Aggregate{Members{}..., AnyMember{}}; })
    return count_members<Aggregate, Members..., AnyMember>();
  else
    return sizeof...(Members);
}

#define BANKSHOT_MEMBERS(number, ...) \
  if constexpr (count == (number)) {  \
    auto& [__VA_ARGS__] = aggregate;  \
    visit(__VA_ARGS__);               \
  }

// Calls `visit` with all the members of an aggregate.
template <typename Aggregate>
void visit_members(Aggregate& aggregate, auto visit) {
  constexpr std::size_t count = count_members<std::remove_const_t<Aggregate>>();
  static_assert(count <= 36);
  // clang-format off
  // NOLINTBEGIN(readability-identifier-naming)
  BANKSHOT_MEMBERS(1, a)
  BANKSHOT_MEMBERS(2, a,b)
  BANKSHOT_MEMBERS(3, a,b,c)
  BANKSHOT_MEMBERS(4, a,b,c,d)
  BANKSHOT_MEMBERS(5, a,b,c,d,e)
  BANKSHOT_MEMBERS(6, a,b,c,d,e,f)
  BANKSHOT_MEMBERS(7, a,b,c,d,e,f,g)
  BANKSHOT_MEMBERS(8, a,b,c,d,e,f,g,h)
  BANKSHOT_MEMBERS(9, a,b,c,d,e,f,g,h,i)
  BANKSHOT_MEMBERS(10, a,b,c,d,e,f,g,h,i,j)
  BANKSHOT_MEMBERS(11, a,b,c,d,e,f,g,h,i,j,k)
  BANKSHOT_MEMBERS(12, a,b,c,d,e,f,g,h,i,j,k,l)
  BANKSHOT_MEMBERS(13, a,b,c,d,e,f,g,h,i,j,k,l,m)
  BANKSHOT_MEMBERS(14, a,b,c,d,e,f,g,h,i,j,k,l,m,n)
  BANKSHOT_MEMBERS(15, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o)
  BANKSHOT_MEMBERS(16, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p)
  BANKSHOT_MEMBERS(17, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q)
  BANKSHOT_MEMBERS(18, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r)
  BANKSHOT_MEMBERS(19, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s)
  BANKSHOT_MEMBERS(20, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t)
  BANKSHOT_MEMBERS(21, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u)
  BANKSHOT_MEMBERS(22, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v)
  BANKSHOT_MEMBERS(23, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w)
  BANKSHOT_MEMBERS(24, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x)
  BANKSHOT_MEMBERS(25, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y)
  BANKSHOT_MEMBERS(26, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z)
  BANKSHOT_MEMBERS(27, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A)
  BANKSHOT_MEMBERS(28, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B)
  BANKSHOT_MEMBERS(29, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C)
  BANKSHOT_MEMBERS(30, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C,D)
  BANKSHOT_MEMBERS(31, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C,D,E)
  BANKSHOT_MEMBERS(32, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C,D,E,F)
  BANKSHOT_MEMBERS(33, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C,D,E,F,G)
  BANKSHOT_MEMBERS(34, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C,D,E,F,G,H)
  BANKSHOT_MEMBERS(35, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C,D,E,F,G,H,I)
  BANKSHOT_MEMBERS(36, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C,D,E,F,G,H,I,J)
  // NOLINTEND(readability-identifier-naming)
  // clang-format on
}

#undef BANKSHOT_MEMBERS

}  // namespace bankshot
